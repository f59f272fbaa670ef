"""Crawls sites behind real limiters, beside wget, wget2 and Scrapy."""
