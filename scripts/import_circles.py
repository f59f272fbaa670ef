"""Fails if Rust source files import each other in a circle.

A file imports the file that defines what it names, so a re-export is looked through and is no
import itself. Tests and inline modules are left out.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ModulePath = tuple[str, ...]

COMMENT_OR_LITERAL = re.compile(
    r'//[^\n]*|r(#+)".*?"\1|\br"[^"]*"|"(?:\\.|[^"\\])*"|\'(?:\\.|[^\'\\])\'', re.DOTALL
)
INLINE_MODULE = re.compile(r"^(?:pub\S* )?mod \w+ \{.*?^\}", re.DOTALL | re.MULTILINE)
TEST_MODULE = re.compile(r"#\[cfg\(test\)\]\n(?:pub\S* )?mod (\w+);")
USE = re.compile(r"\buse ([^;]+);")
NAME_OR_PATH = re.compile(r"(?<![\w.])(?<!::)\w+(?:::\w+)*")
MODULE = re.compile(r"^(?:pub\S* )?mod (\w+);", re.MULTILINE)


@dataclass
class Module:
    file: Path
    uses: dict[str, ModulePath]
    mentions: set[ModulePath]


def use_tree(tree: str) -> Iterator[tuple[str, ModulePath]]:
    """Each name that a `use` brings in, with its path."""
    prefixes: list[ModulePath] = [()]
    for text, end in re.findall(r"([^{},]*)([{},]|$)", tree):
        written, _, alias = text.strip().partition(" as ")
        path = prefixes[-1] + tuple(part for part in written.split("::") if part)
        if end == "{":
            prefixes.append(path)
        elif written:
            path = path[:-1] if path[-1] == "self" else path
            yield alias or path[-1], path
        if end == "}":
            prefixes.pop()


def read_modules(file: Path, path: ModulePath) -> Iterator[tuple[ModulePath, Module]]:
    code = INLINE_MODULE.sub("", COMMENT_OR_LITERAL.sub("", file.read_text()))
    code = TEST_MODULE.sub("", code)
    uses = dict(pair for tree in USE.findall(code) for pair in use_tree(tree))
    body = MODULE.sub("", USE.sub("", code))
    mentions = {tuple(found.split("::")) for found in NAME_OR_PATH.findall(body)}
    yield path, Module(file, uses, mentions)
    for child in MODULE.findall(code):
        flat = file.parent / f"{child}.rs"
        found = flat if flat.exists() else file.parent / child / "mod.rs"
        yield from read_modules(found, (*path, child))


def resolve(
    modules: dict[ModulePath, Module], at: ModulePath, path: ModulePath
) -> Path | None:
    """The file that defines `path`, as it is written in the module `at`."""
    if not path:
        return None
    first, rest = path[0], path[1:]
    if first == "crate":
        return resolve(modules, (), rest)
    if first == "super":
        return resolve(modules, at[:-1], rest)
    if first == "self":
        return resolve(modules, at, rest)
    if (*at, first) in modules and (rest or first not in modules[at].uses):
        return resolve(modules, (*at, first), rest)
    used = modules[at].uses.get(first)
    if used is None:
        return modules[at].file
    is_local = used[0] in ("crate", "super", "self") or (*at, used[0]) in modules
    if not is_local and (used[0] == first or used[0] not in modules[at].uses):
        return None
    return resolve(modules, at, used + rest)


def imports(root: Path) -> dict[Path, set[Path]]:
    modules = dict(read_modules(root, ()))
    graph = {}
    for at, module in modules.items():
        files = (resolve(modules, at, path) for path in module.mentions)
        graph[module.file] = {file for file in files if file and file != module.file}
    return graph


def circles(graph: dict[Path, set[Path]]) -> Iterator[list[Path]]:
    while True:
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            circle = error.args[1][::-1]
            graph[circle[0]].remove(circle[1])
            yield circle
        else:
            return


def main() -> int:
    roots = [Path("src/main.rs"), *sorted(Path("crates").glob("*/src/lib.rs"))]
    found = [circle for root in roots for circle in circles(imports(root))]
    for circle in found:
        print("circle:", " -> ".join(str(file) for file in circle), file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
