"""What was read, in a line for each kind of file, so that a wrong reading does not go unseen."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from gabor_legion.io.page import Page, count_of

_MOST_KINDS = 12


def describe(files: Iterable[list[Page]]) -> Iterator[str]:
    """A sentence for each kind among these files, which are given as their pages."""
    kinds: dict[tuple[object, ...], list[list[Page]]] = defaultdict(list)
    for pages in files:
        page = pages[0]
        unit = page.pixel_size and page.pixel_size.unit
        kind = page.path.suffix.lower(), _bands(page), len(pages) > 1, unit, _system(page)
        kinds[*kind, page.left_out].append(pages)
    yield from map(_sentence, list(kinds.values())[:_MOST_KINDS])
    if len(kinds) > _MOST_KINDS:
        yield f"Read {count_of(len(kinds) - _MOST_KINDS, 'more kind')} of file."


def _sentence(files: list[list[Page]]) -> str:
    first = files[0][0]
    others = f" and {len(files) - 1:,} more like it" if len(files) > 1 else ""
    facts = [_bands(first)]
    if len(files[0]) > 1:
        facts.append(f"{_span([len(pages) for pages in files])} pages")
    if sizes := [page.pixel_size for pages in files for page in pages if page.pixel_size]:
        sides = dict.fromkeys(
            [_span([size.x for size in sizes]), _span([size.y for size in sizes])]
        )
        facts.append(f"pixels of {' by '.join(sides)} {sizes[0].unit}")
    else:
        facts.append("no pixel size")
    facts += filter(None, [_system(first)])
    left_out = f" Left out: {', '.join(first.left_out)}." if first.left_out else ""
    return f"Read {first.path.name}{others}: {', '.join(facts)}.{left_out}"


def _bands(page: Page) -> str:
    return page.contents or count_of(page.bands, "band")


def _system(page: Page) -> str | None:
    if (place := page.georeference) is None:
        return None
    if place.authority:
        return "a map in " + ":".join(place.authority)
    return "a map in a system of its own" if place.crs else "a map that names no coordinate system"


def _span(numbers: list[float]) -> str:
    return " to ".join(dict.fromkeys(f"{end:.5g}" for end in (min(numbers), max(numbers))))
