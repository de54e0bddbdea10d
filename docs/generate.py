"""Writes the block reference and the gallery's index. With --pictures, it also redraws those."""

from __future__ import annotations

import argparse
import ast
import dataclasses
import inspect
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import shakeloop as sl
from shakeloop import blocks
from shakeloop.blocks.structural.motion import SecondOrder

ROOT = Path(__file__).parents[1]
SCRIPTS = sorted(ROOT.glob("gallery/*.py"))
FAMILIES = {  # by the module or package that holds the block
    "Sources": ("sources", "ground"),
    "Arithmetic and routing": ("arithmetic", "routing"),
    "Linear systems": ("state_space", "filters", "pid"),
    "Sampling and delay": ("sampling", "delays", "transitions"),
    "Nonlinearities": ("nonlinear",),
    "Your own equations": ("function", "python_control"),
    "Structures and actuators": ("structural",),
    "Compensators": ("controllers",),
    "Estimation and identification": ("estimation", "identifiers"),
    "Errors and safety": ("measures", "safety"),
}


def signature(block: Any) -> str:
    parts, starred = [], False
    fields = {field.name: field for field in dataclasses.fields(block)}
    for name, parameter in inspect.signature(block).parameters.items():
        if name in ("rate", "offset", "compiled") and not fields[name].repr:
            continue
        if parameter.kind is parameter.KEYWORD_ONLY and not starred:
            parts, starred = [*parts, "*"], True
        default = repr(parameter.default).replace("<factory>", "{}")
        parts.append(name if parameter.default is parameter.empty else f"{name}={default}")
    return f"{block.__name__}({', '.join(parts)})"


def ports(block: Any) -> list[str]:
    """List the ports of a block that declares them as attributes."""
    if issubclass(block, SecondOrder):
        return ["Its ports are those of [every structure](structures.md#the-blocks)."]
    fields = {k: v for base in block.__mro__[::-1] for k, v in vars(base).items()}
    sides = {"Inputs": sl.Input, "Outputs": sl.Output}
    names = {
        side: [f"`{k}`" for k, v in fields.items() if type(v) is kind]
        for side, kind in sides.items()
    }
    text = " ".join(f"{side}: {', '.join(own)}." for side, own in names.items() if own)
    return [text] if text else []


def entry(block: Any) -> str:
    paragraphs = []
    for text in inspect.cleandoc(block.__doc__).split("\n\n"):
        if text.startswith(">>>"):
            text = f"```pycon\n{text}\n```"
        elif text.startswith("Args:"):
            text = re.sub(r"\n    (\w+): ", r"\n- `\1`: ", text).removeprefix("Args:\n")
            text = text.replace("\n        ", "\n  ")
        paragraphs.append(text)
    return "\n\n".join(
        [f"### {block.__name__}", f"`{signature(block)}`", *ports(block), *paragraphs]
    )


def block_reference() -> str:
    every = [getattr(blocks, name) for name in sorted(blocks.__all__)]
    family_of = {module: family for family, modules in FAMILIES.items() for module in modules}
    index, sections = ["| family | blocks |", "|---|---|"], []
    for family in FAMILIES:
        own = [block for block in every if family_of[block.__module__.split(".")[2]] == family]
        links = (f"[{block.__name__}](#{block.__name__.lower()})" for block in own)
        index.append(f"| {family} | {', '.join(links)} |")
        sections += [f"## {family}", *map(entry, own)]
    opening = (
        "# The blocks\n\n`python docs/generate.py` writes this page from the docstrings of "
        "`shakeloop.blocks`. Every block also\ntakes `compiled` and, if it can be sampled, `rate` "
        "and `offset`."
    )
    return "\n\n".join([opening, "\n".join(index), *sections]) + "\n"


def gallery_index() -> str:
    rows = []
    for script in SCRIPTS:
        docstring = ast.get_docstring(ast.parse(script.read_text("utf-8"))) or ""
        title, _, about = docstring.partition("\n")
        picture = f"![]({'pictures/' + script.stem}.png)"
        rows.append(
            f"| [{title.rstrip('.')}]({script.name})<br>{' '.join(about.split())} | {picture} |"
        )
    opening = (
        "# Gallery\n\nRun a script as `python gallery/events.py`. It saves its picture in the "
        "current folder. The six\n[labs](../docs/labs.md) are in `labs/`. "
        "`python docs/generate.py --pictures` makes this page.\n\n| script | picture |\n|---|---|"
    )
    return "\n".join([opening, *rows]) + "\n"


def pages() -> dict[Path, str]:
    return {ROOT / "docs/blocks.md": block_reference(), ROOT / "gallery/README.md": gallery_index()}


def redraw(script: Path) -> None:
    from PIL import Image

    print(script.name, flush=True)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, script], cwd=folder, check=True)
        with Image.open(Path(folder, f"{script.stem}.png")) as whole:
            picture = whole.convert("RGB")
    picture.thumbnail((1400 if picture.width > 2.5 * picture.height else 760, 620), Image.LANCZOS)
    picture.quantize(48, Image.MAXCOVERAGE).save(
        ROOT / f"gallery/pictures/{script.stem}.png", optimize=True
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", nargs="*", metavar="NAME", help="of these scripts, or all")
    names = parser.parse_args().pictures
    for page, text in pages().items():
        page.write_text(text, "utf-8")
    for script in SCRIPTS if names is not None else ():
        if not names or script.stem in names:
            redraw(script)
