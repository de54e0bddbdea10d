"""Arithmetic on a model's variables, which remembers how it was written."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import graphlib
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from . import evaluator
from .errors import NotANumber, ParameterError

Scope = Mapping[str, Any]  # the value of each variable
_SIGNS = {
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "floor_divide": "//",
    "remainder": "%",
    "power": "**",
    "matmul": "@",
}
# What numpy shares with arithmetic in text, and with how many arguments the two agree.
_ARRAY_FUNCTIONS = {"sum": (1,), "min": (1,), "max": (1,), "diag": (1, 2), "linspace": (2, 3)}


def _operator(sign: str, *, reflected: bool = False) -> Callable[[Term, Any], Any]:
    form = f"({{1}}) {sign} ({{0}})" if reflected else f"({{0}}) {sign} ({{1}})"
    return lambda self, other: composed(form, self, other)


class Term:
    """A variable of a diagram, or arithmetic on such, which stands for a number in a parameter.

    It is no number itself, so that it cannot lose its tie to the variables unnoticed, as it would
    in `math.sqrt`. `text` is the arithmetic, and `value` is what that gave when it was made, from
    the variables in `used`.
    """

    def __init__(self, text: str, values: Scope, makers: Mapping[str, Any] | None = None) -> None:
        evaluate = evaluator.Evaluator(values, makers or {})
        self.text = text.strip()
        self.value = evaluate(evaluator.parsed(text))
        self.used, self.called, self.work = evaluate.used, evaluate.called, evaluate.work

    def __repr__(self) -> str:
        return f"<{self.text} = {self.value!r:.60}>"

    def __float__(self) -> NoReturn:
        raise NotANumber(
            f"{self.text} follows the diagram's variables, so it is no plain number. Use numpy's "
            "functions and not math's, or take its present .value."
        )

    __int__ = __bool__ = __iter__ = __float__
    __hash__ = object.__hash__

    def __eq__(self, other: object) -> Any:
        return float(self) if isinstance(other, Real) else NotImplemented

    __lt__ = __le__ = __gt__ = __ge__ = __eq__

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __floordiv__, __rfloordiv__ = _operator("//"), _operator("//", reflected=True)
    __mod__, __rmod__ = _operator("%"), _operator("%", reflected=True)
    __pow__, __rpow__ = _operator("**"), _operator("**", reflected=True)
    __matmul__, __rmatmul__ = _operator("@"), _operator("@", reflected=True)

    def __neg__(self) -> Term:
        return composed("-({})", self)

    def __pos__(self) -> Term:
        return self

    def __abs__(self) -> Term:
        return composed("abs({})", self)

    def __getitem__(self, index: Any) -> Term:
        return composed(f"({{}})[{index_text(index)}]", self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        name = ufunc.__name__
        if method != "__call__" or options or evaluator.ufunc_named(name) is not ufunc:
            return NotImplemented
        if name in _SIGNS:
            return composed(f"({{}}) {_SIGNS[name]} ({{}})", *inputs)
        return composed(f"{name}({', '.join(['{}'] * len(inputs))})", *inputs)

    def __array_function__(self, function: Any, kinds: Any, arguments: Any, options: Any) -> Any:
        if any(kind not in (Term, np.ndarray) for kind in kinds):
            return NotImplemented
        name = function.__name__
        if options or len(arguments) not in _ARRAY_FUNCTIONS.get(name, ()):
            raise NotANumber(
                f"np.{name} would lose the tie of {self.text} to the variables. Write the "
                "arithmetic in Diagram.expression, or take the present .value."
            )
        return composed(f"{name}({', '.join(['{}'] * len(arguments))})", *arguments)


def composed(form: str, *operands: Any) -> Any:
    """Return the term that `form` makes of the operands, unless one is no number, as a signal."""
    texts = [text_of(operand) for operand in operands]
    if None in texts:
        return NotImplemented
    terms = list(within(operands))
    values = {name: value for term in terms for name, value in term.used.items()}
    makers = {name: maker for term in terms for name, maker in term.called.items()}
    return Term(ast.unparse(evaluator.parsed(form.format(*texts))), values, makers)


def text_of(value: Any) -> str | None:
    """Write numbers, terms, and lists or arrays of these, as arithmetic. Anything else is None."""
    if isinstance(value, Term):
        return value.text
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, np.ndarray):
        inner = text_of(value.tolist())
        return inner and f"array({inner})"
    if isinstance(value, list | tuple):
        items = [text_of(item) for item in value]
        return None if None in items else f"[{', '.join(map(str, items))}]"
    if isinstance(value, float) and value == np.pi:
        return "pi"
    return repr(value) if isinstance(value, int | float | Fraction) else None


def index_text(index: Any) -> str:
    """Write what stands between the brackets of `a[index]`."""
    if isinstance(index, slice):
        parts = (index.start, index.stop, index.step)
        return ":".join("" if k is None else index_text(k) for k in parts).removesuffix(":")
    if isinstance(index, tuple):
        return ", ".join(map(index_text, index)) + "," * (len(index) == 1)
    if isinstance(index, np.ndarray | range):
        index = np.asarray(index).tolist()
    if (text := text_of(index)) is None:
        raise ParameterError(f"An index must be numbers or a slice, not {index!r:.60}.")
    return text


def given(owner: Any) -> Mapping[str, Any]:
    """Return those parameters of a frozen object that hold terms, as they were given."""
    return getattr(owner, "__dict__", {}).get("_as_given", {})


def _items(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.flat if value.dtype == object else ()
    return value.values() if isinstance(value, dict) else value


def within(value: Any) -> Iterator[Term]:
    """Yield the terms in a value, and in the lists and frozen objects that it holds."""
    if isinstance(value, Term):
        yield value
    elif isinstance(value, list | tuple | dict | np.ndarray):
        for item in _items(value):
            if type(item) not in (float, int):
                yield from within(item)
    elif held := given(value):
        yield from within(held)


_WITHOUT_TERMS = frozenset({type(None), bool, int, float, str})  # most of what is asked about


def holds_terms(value: Any) -> bool:
    return type(value) not in _WITHOUT_TERMS and next(within(value), None) is not None


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """Return a copy of nested lists in which `change` has been applied to all else."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = value.tolist()
    if type(value) in (list, tuple):
        return type(value)(_mapped(item, change) for item in value)
    if isinstance(value, dict):
        return {key: _mapped(item, change) for key, item in value.items()}
    return change(value)


def value_of(value: Any) -> Any:
    """Return a value in which each term has given way to what it stands for."""
    if not holds_terms(value):
        return value
    return _mapped(value, lambda item: item.value if isinstance(item, Term) else item)


def kept(value: Any) -> Any:
    """Return a copy of a value that later changes to the caller's lists and arrays do not reach."""
    return _mapped(value, lambda item: item.copy() if isinstance(item, np.ndarray) else item)


def work_out(owner: Any) -> None:
    """Put numbers in the place of the terms among the parameters of a new frozen object."""
    held = vars(owner)
    if found := {k: kept(v) for k, v in held.items() if holds_terms(v)}:
        held.update({name: value_of(value) for name, value in found.items()}, _as_given=found)


def is_stale(value: Any, scope: Scope) -> bool:
    """Tell whether a value was worked out from variables that have since changed."""
    return any(
        name in scope and not _same(scope[name], old)
        for term in within(value)
        for name, old in term.used.items()
    )


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return a is b or np.array_equal(a, b)
    return a is b or (type(a) is type(b) and isinstance(a, Real | str) and a == b)


def renewed(value: Any, scope: Scope) -> Any:
    """Return a value as it is with these variables. One that `scope` lacks stays as it was."""

    def renew(item: Any) -> Any:
        if not is_stale(item, scope):
            return item
        if isinstance(item, Term):
            return Term(item.text, ChainMap(scope, item.used), item.called)  # type: ignore[arg-type]
        return dataclasses.replace(item, **renewed(given(item), scope))

    return _mapped(value, renew) if is_stale(value, scope) else value


def as_variable(value: Any) -> Any:
    """Return a value as arithmetic sees a variable: a list of numbers is an array."""
    value = value_of(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, list | tuple | np.ndarray):
        with contextlib.suppress(TypeError, ValueError):  # such as a list of spring laws
            return np.array(value, float)
    return value


def in_order(needs: Mapping[str, Any]) -> list[str]:
    """Order variables so that each follows those that it needs. Its own name is an outer one's."""
    graph = {name: [k for k in used if k in needs and k != name] for name, used in needs.items()}
    places = {name: k for k, name in enumerate(needs)}
    if all(places[k] < places[name] for name, earlier in graph.items() for k in earlier):
        return list(needs)
    try:
        return list(graphlib.TopologicalSorter(graph).static_order())
    except graphlib.CycleError as error:
        circle = " → ".join(error.args[1][:20])
        raise ParameterError(f"The variables depend on each other in a circle: {circle}.") from None


def scope_of(variables: Mapping[str, Any], outer: Scope) -> dict[str, Any]:
    """Return the values of a diagram's own variables, and of the outer ones that it can see."""
    scope = dict(outer)
    needs = {name: [k for term in within(v) for k in term.used] for name, v in variables.items()}
    for name in in_order(needs):
        scope[name] = as_variable(renewed(variables[name], scope))
    return scope
