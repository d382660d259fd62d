"""The oscillators at work, drawn from their simulated state, like the paper's figure 4."""

import math
import re
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw

from gabor_legion.legion import Firing
from gabor_legion.legion.firing import watch
from gabor_legion.report.palette import colours
from gabor_legion.report.sheets import fit, font

MOST_GROUPS = 12
MOST_FRAMES = 160
_FRAMES_AT_ONCE = 8

# The sheet is narrow and its letters large, so that it can be read on a phone.
_WIDTH, _MARGIN, _GAP, _LINE, _TRACE, _GUTTER, _FILM = 520, 14, 8, 18, 22, 100, 256
_TITLE, _TEXT = 18, 15
_LATEST_NAMED = 10_000
"""A later time does not fit under its snapshot. The dots on the traces still show it."""
_X_RANGE = -3.2, 3.2

# Pictures index one palette of ramps, which makes them quick to draw and to compress. Text is
# smoothed by blending indices, so the ramp from paper to ink comes first.
_SHADES = 16
_PAPER, _RULE, _FAINT, _INK, _SILENT, _ACTIVE = 0, 2, 10, _SHADES - 1, _SHADES, 2 * _SHADES


def snapshots(firing: Firing) -> dict[str, np.ndarray]:
    """The arrays behind the sheet: the start, then the largest groups in their order of firing.

    `x` is the activity, shaped (snapshots, rows, columns), at `time`, when `group` fires (0 at the
    start). A large grid is sampled evenly.
    """
    groups, times = _shown(firing)
    x = _activity(firing, times, max(firing.watched.shape))
    return {"x": x, "time": times, "group": np.r_[0, groups]}


def animation(firing: Firing) -> list[Image.Image]:
    """The whole run at even steps of time. Active oscillators glow, whatever their group."""
    times = np.linspace(0, firing.record.duration, MOST_FRAMES)
    size, palette = fit(firing.watched.shape, _FILM), _palette(1)
    parts = np.split(times, MOST_FRAMES // _FRAMES_AT_ONCE)
    frames = [_panel(x, 0, size) for part in parts for x in _activity(firing, part, _FILM)]
    for frame in frames:
        frame.putpalette(palette)
    return frames


def phase_sheet(firing: Firing, texture: np.ndarray | None = None) -> Image.Image:
    """The random start and each large group as it fires, above their traces and the inhibitor's.

    Group g is region g. With each region's class in `texture`, the group takes that class's
    colour, as in the overlay.
    """
    groups, times = _shown(firing)
    columns = 3 if times.size in (1, 2, 3, 5, 6) else 4
    pitch = (_WIDTH - 2 * _MARGIN + _GAP) // columns
    size = fit(firing.watched.shape, pitch - _GAP)
    row_height, top = size[1] + 2 * _LINE + 2 * _GAP, 2 * _MARGIN + _LINE
    traces_top = top + math.ceil(times.size / columns) * row_height
    height = traces_top + times.size * _TRACE + _LINE + 2 * _GAP
    sheet = Image.new("L", (_WIDTH, height), _PAPER)
    _write(sheet, (_MARGIN, _MARGIN - 3), title(firing.count, groups.size), _INK, _TITLE)

    names = ["random start", *(f"region {group}" for group in groups)]
    classes = ["", *("" if texture is None else f"class {texture[group]}, " for group in groups)]
    for index, x in enumerate(_activity(firing, times, pitch - _GAP)):
        left, upper = _MARGIN + index % columns * pitch, top + index // columns * row_height
        sheet.paste(_panel(x, max(index - 1, 0), size), (left, upper))
        below = upper + size[1] + 3
        _write(sheet, (left, below), names[index], _INK)
        time = f"t={times[index]:.0f}" if times[index] < _LATEST_NAMED else ""
        _write(sheet, (left, below + _LINE), f"{classes[index]}{time}".rstrip(", "), _FAINT)
    _draw_traces(sheet, firing, groups, traces_top)
    sheet.putpalette(_palette(*(groups if texture is None else texture[groups]).tolist()))
    return sheet


def _shown(firing: Firing) -> tuple[np.ndarray, np.ndarray]:
    """The largest groups in their order of firing; and time 0, then their moments."""
    sizes = np.bincount(firing.watched.ravel())
    seen = np.flatnonzero(sizes[1:]) + 1
    groups = seen[np.argsort(-sizes[seen], kind="stable")[:MOST_GROUPS]]
    groups = groups[np.argsort(firing.moments[groups - 1])]
    return groups, np.concatenate([[0], firing.moments[groups - 1]])


def title(count: int, pictured: int) -> str:
    if count == 0:
        return "No group has a leader: the network falls silent"
    if pictured < count:
        return f"{count:,} groups take turns; these are the {pictured} largest"
    return "1 group fires in step" if count == 1 else f"{count} groups take turns"


def _activity(firing: Firing, times: np.ndarray, side: int) -> np.ndarray:
    cells = watch(firing.watched.shape, side)
    return firing.record.activity(times, cells.ravel()).reshape(times.size, *cells.shape)


def _panel(x: np.ndarray, ramp: int, size: tuple[int, int]) -> Image.Image:
    """Silent oscillators brighten as they near the knee; active ones take the ramp's colour."""
    shade = ((np.abs(x) - 1) * ((_SHADES - 1) / (_X_RANGE[1] - 1))).clip(0, _SHADES - 1)
    start = np.where(x > 0, np.uint8(_ACTIVE + ramp * _SHADES), np.uint8(_SILENT))
    return Image.fromarray(start + shade.astype(np.uint8)).resize(size, Image.Resampling.NEAREST)


@lru_cache(maxsize=64)
def _palette(*numbers: int) -> bytes:
    rising = np.linspace([0], [1], _SHADES)
    ink = 255 - rising * (227, 223, 211)
    silent = (1 - rising) ** 3 * (112, 122, 140) + (16, 19, 28)
    full = colours(max(numbers, default=1))[list(numbers or [1])]
    active = (0.7 + 0.3 * rising) * full[:, None]
    return np.concatenate([ink, silent, *active]).astype(np.uint8).tobytes()


def _draw_traces(sheet: Image.Image, firing: Firing, groups: np.ndarray, top: int) -> None:
    """x of one oscillator of each group, with a dot where its snapshot was taken; then z."""
    draw, record = ImageDraw.Draw(sheet), firing.record
    left, right = _MARGIN + _GUTTER, _WIDTH - _MARGIN
    per_time = (right - left) / record.duration
    bottom = top + (groups.size + 1) * _TRACE
    for time in _ticks(record.duration):
        across = round(left + time * per_time)
        draw.line([(across, top), (across, bottom + 3)], _RULE)
        _write(sheet, (across - 3, bottom + 4), f"{time:,.0f}", _FAINT)
    _write(sheet, (_MARGIN, bottom + 4), "time", _FAINT)

    def plot(row: int, name: str, times: np.ndarray, level: np.ndarray, colour: int) -> None:
        base = top + (row + 1) * _TRACE - 3
        points = np.stack([left + times * per_time, base - level * (_TRACE - 5)], axis=1).round()
        if len(points) > 4 * _WIDTH:
            points = _envelope(points)
        draw.line(_corners(points).ravel().tolist(), colour, width=2)
        _write(sheet, (_MARGIN, base - _LINE + 2), name, _INK)

    members = (np.flatnonzero(firing.watched == group) for group in groups)
    cells = np.array([found[found.size // 2] for found in members], int)
    times = record.knots(cells)
    levels = np.interp(record.activity(times, cells), _X_RANGE, (0, 1))
    for row, group in enumerate(groups):
        plot(row, f"region {group}", times, levels[:, row], _ACTIVE + row * _SHADES + _SHADES // 2)
        draw.circle((left + firing.moments[group - 1] * per_time, top + row * _TRACE + 4), 3, _INK)
    plot(groups.size, "inhibitor", *record.inhibitor(), _INK)


def _envelope(points: np.ndarray) -> np.ndarray:
    """The highest and lowest point in each column, for a line of more pulses than can be seen."""
    firsts = np.flatnonzero(np.diff(points[:, 0], prepend=-1))
    ends = [extreme.reduceat(points, firsts) for extreme in (np.minimum, np.maximum)]
    return np.stack(ends, axis=1).reshape(-1, 2)


def _corners(points: np.ndarray) -> np.ndarray:
    """The same line without the points inside its level stretches, which are most of them."""
    turns = points[1:, 1] != points[:-1, 1]
    kept = np.ones(len(points), bool)
    kept[1:-1] = turns[1:] | turns[:-1]
    return points[kept]


def _ticks(duration: float) -> list[float]:
    decade = 10 ** math.floor(math.log10(duration / 5))
    step = next(decade * factor for factor in (1, 2, 5, 10) if duration / (decade * factor) <= 6)
    return np.arange(0, 0.92 * duration, step).tolist()


def _write(
    sheet: Image.Image, corner: tuple[int, int], text: str, ink: int, size: int = _TEXT
) -> None:
    sheet.paste(ink, corner, _label(text, size))


@lru_cache(maxsize=512)
def _label(text: str, size: int) -> Image.Image:
    """Setting type costs more than the rest of a sheet, so words and digits are set only once."""
    stamps = [_stamp(piece, size) for piece in re.findall(r"\d|\D+", text)]
    label, left = Image.new("L", (sum(stamp.width for stamp in stamps), size + 5)), 0
    for stamp in stamps:
        label.paste(255, (left, 0), stamp)
        left += stamp.width - 1
    return label


@lru_cache(maxsize=128)
def _stamp(text: str, size: int) -> Image.Image:
    stamp = Image.new("L", (round(font(size).getlength(text)) + 1, size + 5))
    ImageDraw.Draw(stamp).text((0, 0), text, 255, font(size))
    return stamp
