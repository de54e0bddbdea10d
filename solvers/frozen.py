"""A base for the values that blocks take as parameters, such as spring laws and integrators."""

from __future__ import annotations

import dataclasses
import inspect
from dataclasses import dataclass
from typing import Any, dataclass_transform

import numpy as np

from shakeloop.errors import ParameterError
from shakeloop.solvers import checks


@dataclass_transform(frozen_default=True)
class Frozen:
    """Makes each subclass a frozen dataclass whose parameters are checked."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)
        initialise = cls.__init__

        def checked(self: Any, *arguments: Any, **keywords: Any) -> None:
            try:
                initialise(self, *arguments, **keywords)
            except TypeError as error:
                known = ", ".join(field.name for field in dataclasses.fields(self))
                raise ParameterError(f"{error}. {cls.__name__} takes: {known}.") from None
            try:
                _freeze(self)
                self.check()
            except ParameterError as error:
                raise ParameterError(f"{cls.__name__}: {error}") from None

        checked.__signature__ = inspect.signature(initialise)  # type: ignore[attr-defined]
        cls.__init__ = checked  # type: ignore[method-assign]

    def check(self) -> None:
        """Raise `ParameterError` if the parameters are unfit."""


def _freeze(parameters: Any) -> None:
    for field in dataclasses.fields(parameters):
        value = getattr(parameters, field.name)
        if field.type in (float, "float") and value is not field.default:
            checks.number(field.name, value)
        elif isinstance(value, list | np.ndarray):
            vars(parameters)[field.name] = tuple(value)
