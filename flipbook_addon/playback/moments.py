"""Find what all the pixels of a card have in common, so that its corners can work it out once."""

from collections.abc import Collection

from .values import Value, steps_to, vector

OF_A_CARD = "progress", "member", "worn"
OF_A_PIXEL = "texel", "srgb", "size"  # A vertex is left with no texture to read.


def _shared(results: Collection[Value], card: Value) -> list[Value]:
    """Return the values that pixels use, and that change only with the card and the frame."""
    steps, of_pixels, timed = steps_to(*results), {card}, set[Value]()
    for value in steps:
        if value.operation in OF_A_PIXEL or of_pixels.intersection(value.operands):
            of_pixels.add(value)
        elif timed.intersection(value.operands) or (
            value.operation == "variable" and value.detail in OF_A_CARD
        ):
            timed.add(value)
    used = (each for value in of_pixels for each in value.operands if each in timed)
    found = {each.operands[0] if each.operation == "pick" else each for each in used}

    def is_derived(value: Value) -> bool:
        """One step of arithmetic from others that are passed on is not worth a place of its own."""
        return value.operation in "+-*/" and timed.intersection(value.operands) <= found

    return [value for value in steps if value in found and not is_derived(value)]


def in_fours(results: Collection[Value], card: Value) -> tuple[dict[str, Value], dict[Value, str]]:
    """Return the varyings by name, and how a pixel spells each value that they hold."""
    groups: list[list[Value]] = []
    spelled = {}
    for value in sorted(_shared(results, card), key=lambda each: -each.size):
        sizes = [sum(each.size for each in group) for group in groups] + [0]
        index = next(n for n, size in enumerate(sizes) if size + value.size <= 4)
        groups += [[]] * (index == len(groups))
        groups[index].append(value)
        spelled[value] = f"moment_{index}.{'xyzw'[sizes[index] :][: value.size]}".removesuffix(
            ".xyzw"
        )
    padded = (vector(*group, *[0] * (4 - sum(each.size for each in group))) for group in groups)
    return {f"moment_{index}": each for index, each in enumerate(padded)}, spelled
