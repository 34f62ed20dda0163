"""Flipbooks that between them use everything a player has to handle."""

from books import noise_book
from reference import composite

SIZE = 64
AWKWARD = "a b'#%@columns@ $x {y} é火"
CASES = {
    "spare": {"name": AWKWARD},
    "dual_loop": {"layout": "dual", "loop": True, "alpha": "premultiplied", "grid": (4, 2)},
    "stagger": {"layout": "stagger", "size": (48, 24)},
    "varying": {"varies": True, "size": (16, 16)},
    "varying_loop": {
        "varies": True,
        "size": (16, 16),
        "loop": True,
        "alpha": "premultiplied",
        "packed": True,
    },
    "held": {"format": 5, "held": 2.0},
    "field": {"sdf": True},
    "field_fading": {"sdf": "fades"},
    "field_premultiplied": {"sdf": True, "alpha": "premultiplied"},
}
# Right, up and toward the viewer. The energy is in suns under which a white wall shows as 1.
SUNS, SUN_ENERGY = [(1, 0, 0), (-1, 0, 0), (1, 1, 1), (-1, 1, -1), (0.3, 0.8, 0.5)], 2
FIRES = "flame", "two_flames"  # A ramp holds the first one's colors, and not the second's.
POSITIONS = (0, 2.5, 3.001, 5.75, 7.001, 7.5)


def book_for(case, folder):
    return noise_book(folder, **{"name": case} | CASES[case])


def expected(book, position, gray, size=(SIZE, SIZE)):
    play = book.cut_out if "sdf" in book.data else book.card
    return composite(play(position, size), gray)


def framing(book):
    """What stretches a card that has no real size over a view 1 across."""
    aspect = book.data.get("aspect") or 1
    return {"scale": [max(1 / aspect, 1), max(aspect, 1), 1]}
