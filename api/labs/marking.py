"""Tells students whether they are right, and gives them sliders."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from typing import Any

from shakeloop.labs.exercises import EXERCISES, Unanswered, given
from shakeloop.solvers import checks


def check(exercise: str, answer: Any) -> None:
    """Print whether the answer to an exercise, such as "1.2", is right. If not, give a hint.

    >>> from shakeloop.labs import check
    >>> check("1.1", lambda mass, stiffness: 2 * np.pi * (mass / stiffness) ** 0.5)
    Exercise 1.1: right.
    """
    checks.choice("exercise", exercise, EXERCISES)
    judge = EXERCISES[exercise]
    try:
        verdict = "right." if judge(given(answer)) else f"not yet. {judge.__doc__}"
    except Unanswered:
        verdict = "not answered yet."
    except Exception as error:  # the rest of the sheet must still run
        verdict = f"not yet. Trying it raised {type(error).__name__}: {error}"
    print(f"Exercise {exercise}: {verdict}")


def explore(function: Callable[..., Any], **ranges: tuple[float, float] | list[Any]) -> None:
    """Run a function that plots, with a slider for each (low, high) and a menu for each list.

    Sliders need a notebook with ipywidgets. Elsewhere the function runs once, with its defaults.

    >>> from shakeloop.labs import explore
    >>> explore(lambda damping=0.05: print(damping), damping=(0, 0.2))
    0.05
    """
    from matplotlib import pyplot

    def show(**values: Any) -> None:
        function(**values)
        if pyplot.get_fignums():
            pyplot.show()

    if "ipykernel" not in sys.modules:
        return show()
    try:
        import ipywidgets
        from IPython.display import display
    except ImportError:
        print("For sliders, run: pip install ipywidgets")
        return show()
    defaults, controls = inspect.signature(function).parameters, {}
    for name, span in ranges.items():
        value = defaults[name].default
        if isinstance(span, list):
            controls[name] = ipywidgets.Dropdown(options=span, value=value)
        else:
            limits = {"min": span[0], "max": span[1], "step": (span[1] - span[0]) / 100}
            style = {"continuous_update": False, "readout_format": ".3g"}
            controls[name] = ipywidgets.FloatSlider(value, **limits, **style)
    return display(ipywidgets.interactive(show, **controls))
