"""Builds a unit for each target, and packs it as an FMU or as a folder of libraries."""

from __future__ import annotations

import logging
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ....diagrams.diagram import Diagram
from ....support import atomic
from ....support.errors import ShakeloopError
from ....support.progress import progress_bar
from . import targets
from .description import model_description
from .machine_code import object_file
from .sources import Sources
from .targets import Target
from .unit import Unit

logger = logging.getLogger("shakeloop")
Names = str | Sequence[str]
_MARK = b"/* A diagram exported by shakeloop"  # with which the header and the example begin


def write_fmu(diagram: Diagram, path: Path, names: Names, options: Mapping[str, Any]) -> None:
    systems, sources = targets.chosen(names), Sources(Unit(diagram, options), path.stem)
    description = model_description(sources)
    texts = sources.texts(description.attrib["guid"])
    with atomic.replacing(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as fmu:
        xml = ElementTree.tostring(description, "utf-8", xml_declaration=True)
        fmu.writestr("modelDescription.xml", xml)
        libraries = {
            target: targets.shared_library(sources.prefix + target.suffix, objects, target, folder)
            for target, objects, folder in _built(sources, texts, systems, "fmi2.c")
        }
        for target, library in _by_fmi_folder(libraries).items():
            fmu.writestr(f"binaries/{target.fmi_folder}/{sources.prefix}{target.suffix}", library)


def _by_fmi_folder(libraries: Mapping[Target, bytes]) -> dict[Target, bytes]:
    """On arm64, most tools look in the folder that FMI 2 means for x86-64. Serve those too."""
    placed = dict(libraries)
    for target, library in libraries.items():
        older = targets.TARGETS[target.name.replace("arm64", "x86_64")]
        if older not in libraries:
            placed[older] = library
        elif older != target and target.suffix == ".dylib":
            placed[older] = targets.universal([libraries[older], library])
    return placed


def write_library(diagram: Diagram, path: Path, names: Names, options: Mapping[str, Any]) -> None:
    systems, sources = targets.chosen(names), Sources(Unit(diagram, options), path.name)
    prefix, texts = sources.prefix, sources.texts()
    files = {f"{prefix}.h": texts["header.h"].encode()}
    files[f"{prefix}_example.c"] = texts["example.c"].encode()
    with atomic.writing(path):
        if path.exists() and not path.is_dir():
            raise ShakeloopError(f"{path} is not a folder. Give another name.")
        for file in filter(Path.exists, (path / name for name in files)):
            if not file.read_bytes().startswith(_MARK):
                raise ShakeloopError(
                    f"{file} is not from an export. Move it, or give another folder."
                )
        # An earlier export's libraries would otherwise lie beside a header that is not theirs.
        earlier = [k for k in targets.TARGETS.values() if any(path.glob(f"{k.name}/*{prefix}.*"))]
    for target, objects, folder in _built(sources, texts, [*{*systems, *earlier}], "model.c"):
        shared = ("" if target.suffix == ".dll" else "lib") + prefix + target.suffix
        for name, link in (
            (shared, targets.shared_library),
            (f"lib{prefix}.a", targets.static_library),
        ):
            files[f"{target.name}/{name}"] = link(name, objects, target, folder)
        for made in folder.glob("*.lib"):  # by which a program on Windows finds the DLL
            files[f"{target.name}/{prefix}.lib"] = made.read_bytes()
    for name, content in files.items():
        with atomic.writing(path):
            (path / name).parent.mkdir(parents=True, exist_ok=True)
        atomic.write_bytes(path / name, content)


def _built(
    sources: Sources, texts: Mapping[str, str], systems: list[Target], main: str
) -> Iterator[tuple[Target, list[str], Path]]:
    """Yield each target with its object files, and the folder that they are in."""
    logger.warning("shakeloop is building the export. The first for each system takes longest.")
    with progress_bar(len(systems), "exporting", "target") as advance:
        for target in sorted(systems):
            with atomic.writing(tempfile.gettempdir()), tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch)
                for name, text in texts.items():
                    (folder / name).write_text(text, "utf-8")
                loop = object_file(sources.unit.plan.loop, sources.prefix, sources.data, target)
                (folder / "loop.o").write_bytes(loop)
                yield target, [targets.compile_c(main, target, folder), "loop.o"], folder
            advance(1)
