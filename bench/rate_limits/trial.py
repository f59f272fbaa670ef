"""One crawler against one limiter, as nginx's log saw it."""

import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from bench import site

from .cases import Case
from .crawlers import MANNERLY

SETTINGS = """
log_format trial '$msec $status $uri';
limit_req_status 429;
limit_conn_status 429;
map $status $retry_after { 429 1; }
"""


@dataclass
class Trial:
    case: Case
    crawler: str
    retry_after: bool
    port: int = 0
    stopped: bool = False
    # Seconds from the first response: to each page's first 200, and to each 429.
    pages: list[float] = field(default_factory=list)
    refusals: list[float] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return max(self.pages + self.refusals, default=0.0)

    def server(self) -> str:
        header = "add_header Retry-After $retry_after always;" * self.retry_after
        return f"""{self.case.zones}
            server {{
                listen 127.0.0.1:{self.port};
                root site;
                access_log {self.port}.log trial;
                {header} {self.case.rules}
            }}""".replace("ZONE", f"zone{self.port}")

    def run(self, folder: Path, command: list[str]) -> None:
        url = f"http://127.0.0.1:{self.port}{site.path(0)}"
        command = [part.replace("URL", url) for part in command]
        own_folder = folder / str(self.port)
        own_folder.mkdir()
        try:
            subprocess.run(
                command,
                cwd=own_folder,
                env={"PATH": os.environ["PATH"], "HOME": str(own_folder)},
                capture_output=True,
                timeout=self.case.time_allowed,
                check=self.crawler == MANNERLY,
            )
        except subprocess.TimeoutExpired:
            self.stopped = True
        except subprocess.CalledProcessError as error:
            print(f"{self.case.name}: {error.stderr.decode()}")

    def read_log(self, folder: Path) -> None:
        log = (folder / f"{self.port}.log").read_text()
        lines = [line.split() for line in log.splitlines()]
        pages: dict[str, float] = {}
        for time, status, path in lines:
            since_start = float(time) - float(lines[0][0])
            if status == "200":
                pages.setdefault(path, since_start)
            elif status == "429":
                self.refusals.append(since_start)
        self.pages = list(pages.values())
