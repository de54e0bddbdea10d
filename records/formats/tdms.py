"""National Instruments' TDMS, through npTDMS."""

from __future__ import annotations

from typing import Any

from shakeloop.records import units
from shakeloop.records.formats import headers, stamps
from shakeloop.records.formats.source import Channel, Source, option

NAME = "TDMS"


def recognises(source: Source) -> bool:
    return source.magic.startswith(b"TDSm")


def read(source: Source) -> list[Channel]:
    with source.through("nptdms", NAME):
        from nptdms import TdmsFile

        with source.path.open("rb") as stream, TdmsFile.open(stream) as file:
            groups = [
                [each for each in group.channels() if len(each) and each.dtype.kind in "iuf"]
                for group in file.groups()
            ]
            lengths = [len(each) for group in groups for each in group]
            source.check_size(sum(lengths), len(lengths))
            if not lengths:
                raise source.error("it has no channel of numbers, or is truncated.")
            if file.file_status.incomplete_final_segment and source.npts is None:
                raise source.error(
                    f"the file is truncated. To use the {min(lengths)} samples that are there, "
                    f"give {option('npts', min(lengths))}."
                )
            return [channel for group in groups for channel in _group(source, group)]


def _group(source: Source, group: list[Any]) -> list[Channel]:
    clock = next((each for each in group if headers.label(each.name).is_time), None)
    found = []
    for each in group:
        if each is clock:
            continue
        values, dt = each[:].astype(float), each.properties.get("wf_increment")
        if clock is not None and len(clock) == len(each):
            named = headers.label(f"t ({clock.properties.get('unit_string', '')})")
            seconds = named.seconds or headers.label(clock.name).seconds or 1.0
            table, dt = stamps.evenly(
                source,
                clock[:].astype(float) * seconds,
                values[:, None],
                lambda message, row: source.error(f"at sample {row + 1}, {message}"),
            )
            values = table[:, 0]
        elif dt is not None:
            dt = stamps.simplest(float(dt), 1e-12 * abs(dt))
        unit = units.find(str(each.properties.get("unit_string", "")))
        found.append(Channel(each.name, values, dt, unit or headers.label(each.name).unit))
    return found
