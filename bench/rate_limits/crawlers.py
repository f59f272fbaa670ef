"""Each crawler's command. The others are told to retry a 429 wherever they can be."""

import subprocess
from pathlib import Path

from bench import tools

MANNERLY = "Mannerly"

SPIDER = """
import scrapy

class Site(scrapy.Spider):
    name = "site"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield from response.follow_all(css="a")
"""


def mannerly(binary: Path) -> dict[str, list[str]]:
    return {MANNERLY: [str(binary), "--database", "crawl.db", "crawl", "URL"]}


def peers(folder: Path) -> dict[str, list[str]]:
    spider = folder / "spider.py"
    spider.write_text(SPIDER)
    scrapy = [str(tools.python_program("scrapy")), "runspider", str(spider)]
    scrapy += ["--nolog", "-a", "url=URL", "-s", "TELNETCONSOLE_ENABLED=0"]

    recursive = ["--quiet", "--recursive", "--level=inf"]
    retry = "--retry-on-http-error"
    wget2_retries = retry in subprocess.check_output(["wget2", "--help"], text=True)
    return {
        "wget": ["wget", *recursive, f"{retry}=429", "URL"],
        "wget2": ["wget2", *recursive, *[f"{retry}=429"] * wget2_retries, "URL"],
        "Scrapy": scrapy,
        "Scrapy, AutoThrottle": [*scrapy, "-s", "AUTOTHROTTLE_ENABLED=1"],
    }
