"""What a drawing is made of. Lengths are in points, and y runs down the page."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

TITLE, SMALL = 9.0, 7.0  # font sizes
PITCH, PADDING = 13.0, 5.0  # between ports, and around text
Rate = Fraction | None  # None is continuous


@lru_cache(maxsize=4096)
def text_width(text: str, size: float, weight: str = "normal") -> float:
    font = FontProperties(family="DejaVu Sans", size=size, weight=weight)
    return float(text_to_path.get_text_width_height_descent(text, font, False)[0]) if text else 0.0


@dataclass(eq=False)
class Pin:
    box: Box
    is_input: bool
    label: str = ""  # the port's name
    note: str = ""  # beside the arrow, such as [0]
    offset: float = 0.0  # below the top of its box

    @property
    def on_left(self) -> bool:
        return self.is_input != self.box.flipped

    @property
    def channel(self) -> int:
        """Channel k is the gap to the left of column k."""
        return self.box.column + (not self.on_left)

    @property
    def x(self) -> float:
        return self.box.x + self.box.width * (not self.on_left)

    @property
    def y(self) -> float:
        return self.box.y + self.offset


@dataclass(eq=False)
class Box:
    """`shape` is "block", "operator", "sum", "gain", "terminal", "text", "open" or "passage"."""

    shape: str
    title: str = ""
    subtitle: str = ""
    rates: frozenset[Rate] = frozenset()
    inputs: list[Pin] = field(default_factory=list)
    outputs: list[Pin] = field(default_factory=list)
    inner: Sheet | None = None  # of an open subsystem
    minor: bool = False  # such as a sensor, which may be drawn on a way back
    flipped: bool = False  # it then faces left
    column: int = 0
    x: float = 0.0
    y: float = 0.0
    width: float = 0.0
    height: float = 0.0

    def pin(self, is_input: bool, label: str = "", note: str = "") -> Pin:
        (self.inputs if is_input else self.outputs).append(pin := Pin(self, is_input, label, note))
        return pin

    def side(self, left: bool) -> list[Pin]:
        return self.inputs if left != self.flipped else self.outputs

    @property
    def labelled(self) -> bool:
        return self.shape == "block" and any(pin.label for pin in (*self.inputs, *self.outputs))

    def measure(self) -> None:
        """Set the size, and place the pins in their present order."""
        sides, head = (self.inputs, self.outputs), 0.0
        rows = max(map(len, sides))
        if self.shape in ("open", "passage"):
            return
        if self.shape == "block":
            names = text_width(self.title, TITLE, "bold"), text_width(self.subtitle, SMALL)
            ports = sum(
                max((text_width(p.label, SMALL) for p in side), default=0) for side in sides
            )
            self.width = max(*names, ports + 2 * PADDING) + 2 * PADDING
            head = 27.0 if self.labelled else 0.0
            self.height = max(head + rows * PITCH + 2 * self.labelled, 30)
        elif self.shape == "sum":
            self.width = self.height = 24
        else:
            taper = 1.5 if self.shape == "gain" else 1
            self.width = max(taper * (text_width(self.title, SMALL + 1) + 2 * PADDING), 18)
            self.height = max(rows * PITCH, 26 if self.shape == "gain" else 16)
        for side in sides:
            pitch = 11 if self.shape == "sum" else PITCH
            for k, pin in enumerate(side):
                middle = head + (self.height - head - 2 * self.labelled) / 2
                pin.offset = middle + (k - (len(side) - 1) / 2) * pitch


@dataclass(eq=False)
class Net:
    """An output and the inputs that it feeds."""

    source: Pin
    rate: Rate = None
    targets: list[Pin] = field(default_factory=list)
    passages: list[Box] = field(default_factory=list)  # its place in each column that it passes
    trunks: dict[int, float] = field(default_factory=dict)  # its x in each channel

    def by_channel(self) -> dict[int, list[Pin]]:
        found: dict[int, list[Pin]] = {}
        through = (pin for box in self.passages for pin in (*box.inputs, *box.outputs))
        for pin in (self.source, *self.targets, *through):
            found.setdefault(pin.channel, []).append(pin)
        return found


@dataclass(eq=False)
class Sheet:
    """One diagram. `entries` and `exits` are the terminals of its own ports."""

    boxes: list[Box] = field(default_factory=list)
    nets: list[Net] = field(default_factory=list)
    entries: dict[str, Box] = field(default_factory=dict)
    exits: dict[str, Box] = field(default_factory=dict)
    width: float = 0.0
    height: float = 0.0
