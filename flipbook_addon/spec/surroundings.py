"""What Preview and the review page put around a card: a backdrop, and the light to match."""

from typing import NamedTuple

Color = tuple[float, float, float]  # Linear.
SUN = 0.62, 0.55, 0.56  # Where it starts: right, up and toward the viewer.


class Surroundings(NamedTuple):
    label: str
    backdrop: Color
    sun: float = 1  # A white wall that faces a sun of 1 shows as 1.
    ambient: Color = 0.15, 0.15, 0.15
    squares: Color | None = None  # Of a checkerboard, over the backdrop.


# A .blend stores a choice as its place in the list, so new ones go at the end.
SURROUNDINGS = {
    "DARK": Surroundings("Dark", (0.03, 0.03, 0.03)),
    "LIGHT": Surroundings("Light", (0.7, 0.7, 0.7)),
    "BLACK": Surroundings("Black", (0, 0, 0)),
    "CHECKER": Surroundings("Checker", (0.12, 0.12, 0.12), squares=(0.3, 0.3, 0.3)),
    "DAY": Surroundings("Day", (0.36, 0.31, 0.2), ambient=(0.3, 0.32, 0.36)),
    "NIGHT": Surroundings("Night", (0.002, 0.003, 0.007), 0.03, (0.004, 0.006, 0.012)),
    "SKY": Surroundings("Blue Sky", (0.24, 0.49, 0.89), ambient=(0.2, 0.3, 0.45)),
}
