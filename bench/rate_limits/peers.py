"""The other crawlers. They are told to retry a refusal where a flag does that."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from bench import tools

WGET, WGET2 = "wget", "wget2"
SCRAPY, AUTOTHROTTLE = "Scrapy", "Scrapy, AutoThrottle"
NAMES = [WGET, WGET2, SCRAPY, AUTOTHROTTLE]

RETRY = "--retry-on-http-error"

SPIDER = """
import scrapy

class Site(scrapy.Spider):
    name = "site"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield from response.follow_all(css="a")
"""


@dataclass(frozen=True)
class Peers:
    wget: str
    wget2: str
    wget2_retries: bool
    scrapy: Path

    def command(self, name: str, url: str, status: int, folder: Path) -> list[str]:
        recursive = ["--quiet", "--recursive", "--level=inf"]
        retry = [f"{RETRY}={status}"] if status != 200 else []
        if name == WGET:
            return [self.wget, *recursive, *retry, url]
        if name == WGET2:
            return [self.wget2, *recursive, *(retry if self.wget2_retries else []), url]
        spider = folder / "spider.py"
        spider.write_text(SPIDER)
        command = [str(self.scrapy), "runspider", str(spider), "--nolog"]
        command += ["-a", f"url={url}", "-s", "TELNETCONSOLE_ENABLED=0"]
        if name == AUTOTHROTTLE:
            command += ["-s", "AUTOTHROTTLE_ENABLED=1"]
        return command


def find() -> Peers:
    wget, wget2 = tools.installed("wget", "wget"), tools.installed("wget2", "wget2")
    wget2_help = subprocess.check_output([wget2, "--help"], text=True, timeout=30)
    return Peers(wget, wget2, RETRY in wget2_help, tools.python_program("scrapy"))
