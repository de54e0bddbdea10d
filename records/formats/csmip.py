"""CSMIP Volume 2: for each channel, a header and then acceleration, velocity and displacement."""

from __future__ import annotations

import re

from shakeloop.records import units
from shakeloop.records.formats import headers, numbers, sections
from shakeloop.records.formats.numbers import NUMBER
from shakeloop.records.formats.source import Channel, Source

NAME = "CSMIP V2"
_TITLE = r"^ *corrected accelerogram\b.*\bchan"
_BLOCK = (
    r"^ *(?P<count>\d+) +points of +(?P<what>accel|veloc|displ)\w* +data +equally[ -]spaced at *"
    rf"(?P<dt>{NUMBER}) *sec(?P<rest>.*)"
)


def recognises(source: Source) -> bool:
    return bool(source.search(_TITLE) or source.search(_BLOCK))


def read(source: Source) -> list[Channel]:
    return sections.channels(source, _TITLE, _BLOCK, _channel)


def _channel(source: Source, section: sections.Section) -> Channel:
    block, line = section.block, section.line
    quantity = units.quantity_in(block["what"])
    if quantity != "acceleration" and block.start() == section.start + len(section.header):
        raise source.error("the accelerations above this line are missing or damaged.", line.number)
    stated = re.search(r"(?i)units:|\bin\b", block["rest"])
    unit = headers.leading_unit(block["rest"][stated.end() :]) if stated else None
    values = section.values(source, sections.field_width(block["rest"]) or 10)
    named = re.search(r"(?im)^chan *(\d+): *(\S+(?: deg)?)", section.header)
    name = f"chan {named[1]} {named[2]}" if named else str(section.number)
    return Channel(name, values, numbers.number(block["dt"]), unit, quantity, line.number)
