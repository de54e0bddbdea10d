"""Ground motions and measured data."""

from shakeloop.records.reading import read
from shakeloop.records.record import Record
from shakeloop.records.stock import chirp, el_centro

__all__ = ["Record", "chirp", "el_centro", "read"]
