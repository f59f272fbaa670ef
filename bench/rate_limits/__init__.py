"""Crawls sites behind the limiters of a real nginx, beside wget, wget2 and Scrapy."""
