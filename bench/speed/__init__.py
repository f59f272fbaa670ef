"""What a page and a feed check cost, beside wget2 and feedparser."""
