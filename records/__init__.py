"""Ground motions and measured data."""

from shakeloop.records.reading import read
from shakeloop.records.record import Record
from shakeloop.records.spectra import Spectrum
from shakeloop.records.stock import chirp, el_centro
from shakeloop.records.synthetic import kanai_tajimi, white_noise

__all__ = ["Record", "Spectrum", "chirp", "el_centro", "kanai_tajimi", "read", "white_noise"]
