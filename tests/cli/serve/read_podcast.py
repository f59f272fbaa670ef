"""Prints what gPodder's podcastparser and feedparser read in the file that is named."""

import json
import sys

import feedparser
import podcastparser

with open(sys.argv[1], "rb") as file:
    show = podcastparser.parse("https://example.org/mirror", file)
with open(sys.argv[1], "rb") as file:
    feed = feedparser.parse(file)
json.dump({"gpodder": show, "feedparser": feed}, sys.stdout, default=str)
