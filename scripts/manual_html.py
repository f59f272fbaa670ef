"""Builds the manual as HTML, with the anchors that GitHub gives its headings.

Usage: manual_html.py FOLDER. A page `a.md` becomes `a.md.html`, which a static host serves for a
link to `a.md`.
"""

import html
import shutil
import sys
from pathlib import Path

from markdown_it import MarkdownIt
from mdit_py_plugins.anchors import anchors_plugin

ROOT = Path(__file__).parent.parent


def build(folder: Path) -> None:
    shutil.copytree(ROOT / "docs", folder / "docs")
    for name in ["README.md", "CHANGELOG.md", "LICENSE"]:
        shutil.copy(ROOT / name, folder)
    # Whoever has run the example has a generated client and its packages beside it.
    example = Path("examples", "reader")
    (folder / example).mkdir(parents=True)
    for name in ["README.md", "reader.py"]:
        shutil.copy(ROOT / example / name, folder / example)
    markdown = MarkdownIt("commonmark").enable("table").use(anchors_plugin, max_level=6)
    for source in sorted(folder.rglob("*.md")):
        title = html.escape(str(source.relative_to(folder)))
        body = markdown.render(source.read_text(encoding="utf-8"))
        page = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>\n{body}'
        source.with_suffix(".md.html").write_text(page, encoding="utf-8")
        source.unlink()


if __name__ == "__main__":
    build(Path(sys.argv[1]))
