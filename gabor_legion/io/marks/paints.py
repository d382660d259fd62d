"""Which class each paint stands for: grey values are class numbers, or else shades of a mask."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations

from PIL import ImageColor

from gabor_legion.errors import InputError
from gabor_legion.io.marks.legend import LEGEND, UNMARKED, Colour, Entry, hex_code
from gabor_legion.io.marks.numbering import MAX_CLASS, Numbering
from gabor_legion.io.marks.paintings import Painting, colour_of, value_of

_LAST_NUMBER = 99
"""Grey values up to this are class numbers. With higher ones, they are shades chosen to be seen."""
_LEAST_CONTRAST = 16
"""Classes that differ by less in every band are more likely a soft brush or a lossy format."""
_OVERSHOOT = 40
"""Resampling shifts the colour along a smoothed edge by up to this many levels."""
_LEAST_PIXELS = 16
_BACKDROP_SHARE = 0.75
"""Black or white that covers more than this may be the sheet that strokes were painted on."""
_BLACK, _WHITE = (0, 0, 0), (255, 255, 255)


def label_images(paintings: Sequence[Painting], legend: Sequence[Entry]) -> list[Painting]:
    """The paintings whose values are class numbers or are listed in the legend."""
    grey = [painting for painting in paintings if painting.is_grey]
    values = {value_of(paint) or 0 for painting in grey for paint in painting.counts}
    unlisted = values - {entry.value for entry in legend}
    # Among coloured masks, one that is all black is a mask too.
    is_blank_mask = unlisted == values == {0} and any(
        not painting.is_grey and not painting.is_layer for painting in paintings
    )
    if is_blank_mask or max(unlisted, default=0) > _LAST_NUMBER:
        return []
    _check_palettes(grey)
    return grey


def number_legend(legend: Sequence[Entry], numbering: Numbering) -> dict[Entry, int]:
    """Value k is class k, unless 0 or 255 is a class: then the classes go in the order of rows."""
    values = [each.value for each in legend if each.name.lower() != UNMARKED]
    if not all(0 < value <= MAX_CLASS for value in values if value is not None):
        return {entry: numbering.named(entry.name) for entry in legend}
    # Numbers that are still free are taken first, so that a new class does not push the rest along.
    order = sorted(legend, key=lambda each: (not each.value, (each.value or 0) <= numbering.known))
    return {entry: numbering.named(entry.name, entry.value) for entry in order}


def classes_by_colour(
    paintings: Sequence[Painting], listed: dict[Entry, int], numbering: Numbering
) -> tuple[dict[int, int], dict[int, Colour]]:
    """The class of each paint of some strokes and masks, and the colour of each class."""
    tolerance = max((painting.tolerance for painting in paintings), default=0)
    by_colour = {entry.colour: number for entry, number in listed.items() if entry.colour}
    by_colour |= {
        (entry.value,) * 3: number for entry, number in listed.items() if entry.value is not None
    }
    main = _main_colours(paintings, list(by_colour), tolerance)
    unlisted = sorted(set(main) - set(by_colour))
    _check_backdrop(paintings, main, unlisted, numbering)
    by_colour |= {colour: numbering.named(_name(colour)) for colour in unlisted}
    classes = {
        paint: by_colour[near]
        for painting in paintings
        for paint in painting.counts
        if (near := _nearest(colour_of(paint), main, tolerance))
    }
    for painting in paintings:
        counts = painting.counts
        kept = sorted(counts[paint] for paint in counts if paint in classes)
        if (
            counts.total() - sum(kept)
            > sum(kept if painting.is_layer else kept[:-1]) + _LEAST_PIXELS
        ):
            raise _blurred(painting, "most of its marks are blends of colours")
    return classes, {by_colour[colour]: colour for colour in main}


def _main_colours(
    paintings: Sequence[Painting], listed: list[Colour], tolerance: int
) -> list[Colour]:
    """The colours that were chosen, as opposed to the blends where two of them meet."""
    counts: Counter[Colour] = Counter()
    origin, solid = {}, set[Colour]()
    for painting in paintings:
        solid.update(map(colour_of, painting.solid))
        for paint, count in painting.counts.items():
            counts[colour_of(paint)] += count
            origin[colour_of(paint)] = painting
    main: list[Colour] = []
    for colour in sorted(counts, key=lambda each: (each not in solid, -counts[each], each)):
        if _nearest(colour, main, tolerance):
            continue
        if named := _nearest(colour, listed, tolerance):
            main.append(named)
        elif colour in solid or (counts[colour] >= _LEAST_PIXELS and not _is_blend(colour, main)):
            is_crisp = colour in solid and not tolerance
            if alike := _nearest(colour, main, _LEAST_CONTRAST - 1 if is_crisp else _OVERSHOOT):
                if colour not in solid or (tolerance and 3 * counts[colour] < counts[alike]):
                    continue
                both = " and ".join(map(_spelling, (alike, colour)))
                raise _blurred(origin[colour], f"{both} are too alike to be two classes")
            if len(main) > MAX_CLASS:
                raise _blurred(origin[colour], f"it has more than {MAX_CLASS} colours")
            main.append(colour)
    return main


def _check_backdrop(
    paintings: Sequence[Painting], main: list[Colour], unlisted: list[Colour], numbering: Numbering
) -> None:
    """Strokes on a black sheet look just like a whole mask whose main class is black."""
    # Two colours must both be classes, unless a model already has enough of them.
    if len(main) <= 2 and not numbering.known:
        return
    opaque = [painting for painting in paintings if not painting.is_layer]
    counts: Counter[Colour] = Counter()
    for painting in opaque:
        counts.update({colour_of(paint): count for paint, count in painting.counts.items()})
    for colour in {_BLACK, _WHITE}.intersection(unlisted):
        name = _name(colour)
        if counts[colour] > _BACKDROP_SHARE * counts.total() and name not in numbering.names:
            raise InputError(
                f"{opaque[0].page.path}: it is not clear whether {name} is a class or unmarked."
                f" Say so in a {LEGEND} beside it, with the lines 'colour,name' and either"
                f" '{name},{UNMARKED}' or '{name},' and the class's name."
            )


def _check_palettes(paintings: Sequence[Painting]) -> None:
    """Programs that shrink PNG files give each file's colours indices of their own."""
    first: dict[Colour, tuple[int, Painting]] = {}
    for painting in filter(lambda each: each.page.palette, paintings):
        for index in (value_of(paint) or 0 for paint in painting.counts):
            colour = painting.page.palette[index]
            earlier, other = first.setdefault(colour, (index, painting))
            if earlier != index and other.page.palette != painting.page.palette:
                raise InputError(
                    f"{painting.page.path}: {_name(colour)} is class {index} in its palette, but"
                    f" {earlier} in {other.page.path.name}. Save both with one palette, or as RGB."
                )


def _blurred(painting: Painting, cause: str) -> InputError:
    return InputError(
        f"{painting.page.path}: {cause}. Save the marks alone, in flat and distinct colours,"
        f" or list each class's value in {LEGEND}."
    )


def _nearest(colour: Colour, others: Iterable[Colour], reach: int) -> Colour | None:
    distances = {
        other: max(abs(own - its) for own, its in zip(colour, other, strict=True))
        for other in others
    }
    return min(
        (c for c in distances if distances[c] <= reach), key=distances.__getitem__, default=None
    )


def _is_blend(colour: Colour, main: list[Colour]) -> bool:
    return any(
        all(min(a, b) <= own <= max(a, b) for own, a, b in zip(colour, *pair, strict=True))
        for pair in combinations(main, 2)
    )


def _name(colour: Colour) -> str:
    """The colour's name in CSS, or else its code."""
    names = (name for name in ImageColor.colormap if ImageColor.getrgb(name) == colour)
    return next(names, hex_code(colour))


def _spelling(colour: Colour) -> str:
    return f"grey {colour[0]}" if len(set(colour)) == 1 else hex_code(colour)
