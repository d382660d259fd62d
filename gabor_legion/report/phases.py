"""The oscillators at work, drawn from their simulated state, like the paper's figure 4."""

import math

import numpy as np
from PIL import Image, ImageDraw

from gabor_legion.legion import Firing
from gabor_legion.legion.firing import watch
from gabor_legion.report.palette import colours
from gabor_legion.report.sheets import fit, font

MOST_GROUPS = 12
MOST_FRAMES = 160

_WIDTH, _MARGIN, _GAP, _CAPTION, _TRACE, _GUTTER, _FILM = 1000, 24, 9, 26, 24, 68, 256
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
    size, palette = fit(firing.watched.shape, _FILM), _palette(np.array([1]))
    frames = [_panel(_activity(firing, time, _FILM)[0], 0, size) for time in times[:, None]]
    for frame in frames:
        frame.putpalette(palette)
    return frames


def phase_sheet(firing: Firing, texture: np.ndarray | None = None) -> Image.Image:
    """The random start and each large group as it fires, above their traces and the inhibitor's.

    With each group's `texture`, it takes its class's colour, as in the overlay.
    """
    groups, times = _shown(firing)
    columns = max(4, times.size if times.size <= 7 else math.ceil(times.size / 2))
    pitch = (_WIDTH - 2 * _MARGIN + _GAP) // columns
    size = fit(firing.watched.shape, pitch - _GAP)
    row_height, top = size[1] + _CAPTION + _GAP, 2 * _MARGIN + _GAP
    traces_top = top + math.ceil(times.size / columns) * row_height
    sheet = Image.new("L", (_WIDTH, traces_top + times.size * _TRACE + 2 * _MARGIN), _PAPER)
    draw = ImageDraw.Draw(sheet)
    draw.text((_MARGIN, _MARGIN - 4), title(firing.count, groups.size), _INK, font(18))

    names = ["random start", *(f"group {group}" for group in groups)]
    for index, x in enumerate(_activity(firing, times, pitch - _GAP)):
        left, upper = _MARGIN + index % columns * pitch, top + index // columns * row_height
        sheet.paste(_panel(x, max(index - 1, 0), size), (left, upper))
        caption = f"{names[index]}, t = {times[index]:.0f}"
        draw.text((left, upper + size[1] + 5), caption, _INK, font(12))
    _draw_traces(draw, firing, groups, traces_top)
    sheet.putpalette(_palette(groups if texture is None else texture[groups]))
    return sheet


def _shown(firing: Firing) -> tuple[np.ndarray, np.ndarray]:
    """The largest groups in their order of firing; and time 0 followed by their moments."""
    sizes = np.bincount(firing.groups.ravel())
    seen = np.flatnonzero(np.bincount(firing.watched.ravel())[1:]) + 1
    groups = seen[np.argsort(-sizes[seen], kind="stable")[:MOST_GROUPS]]
    groups = groups[np.argsort(firing.moments[groups - 1])]
    return groups, np.r_[0, firing.moments[groups - 1]]


def title(count: int, shown: int) -> str:
    if count == 0:
        return "No group has a leader: the network falls silent"
    if shown < count:
        return f"{count:,} groups take turns; these are the {shown} largest"
    return "1 group fires in step" if count == 1 else f"{count} groups take turns"


def _activity(firing: Firing, times: np.ndarray, side: int) -> np.ndarray:
    cells = watch(firing.watched.shape, side)
    return firing.record.activity(times, cells.ravel()).reshape(times.size, *cells.shape)


def _panel(x: np.ndarray, ramp: int, size: tuple[int, int]) -> Image.Image:
    """Silent oscillators brighten as they near the knee; active ones take the ramp's colour."""
    distance = np.clip((np.abs(x) - 1) / (_X_RANGE[1] - 1), 0, 1)
    shade = (distance * (_SHADES - 1)).astype(np.uint8)
    start = np.where(x > 0, np.uint8(_ACTIVE + ramp * _SHADES), np.uint8(_SILENT))
    return Image.fromarray(start + shade).resize(size, Image.Resampling.NEAREST)


def _palette(groups: np.ndarray) -> list[int]:
    silent = np.linspace([1], [0], _SHADES) ** 3 * (112, 122, 140) + (16, 19, 28)
    ramps = [np.linspace((255, 255, 255), (28, 32, 44), _SHADES), silent]
    for colour in colours(groups.max(initial=1))[groups if groups.size else [1]]:
        ramps.append(np.linspace(0.7 * colour, colour, _SHADES))
    return np.concatenate(ramps).astype(np.uint8).ravel().tolist()


def _draw_traces(draw: ImageDraw.ImageDraw, firing: Firing, groups: np.ndarray, top: int) -> None:
    """x of one oscillator of each group, with a dot where its snapshot was taken; then z."""
    record, left, right = firing.record, _MARGIN + _GUTTER, _WIDTH - _MARGIN
    per_time = (right - left) / record.duration
    bottom = top + (groups.size + 1) * _TRACE
    for time in _ticks(record.duration):
        across = left + time * per_time
        draw.line([(across, top), (across, bottom + 3)], _RULE)
        draw.text((across, bottom + 6), f"{time:,.0f}", _FAINT, font(11), anchor="ma")
    draw.text((_MARGIN, bottom + 6), "time", _FAINT, font(11))

    def plot(row: int, name: str, times: np.ndarray, level: np.ndarray, colour: int) -> None:
        base = top + (row + 1) * _TRACE - 3
        points = np.c_[left + times * per_time, base - level * (_TRACE - 5)].round()
        draw.line(points.ravel().tolist(), colour, width=2)
        draw.text((_MARGIN, base - 2), name, _INK, font(12), anchor="ls")

    members = (np.flatnonzero(firing.watched == group) for group in groups)
    cells = np.array([found[found.size // 2] for found in members], int)
    times = record.knots(cells)
    levels = np.interp(record.activity(times, cells), _X_RANGE, (0, 1))
    for row, group in enumerate(groups):
        plot(row, f"group {group}", times, levels[:, row], _ACTIVE + row * _SHADES + _SHADES // 2)
        draw.circle((left + firing.moments[group - 1] * per_time, top + row * _TRACE + 4), 3, _INK)
    plot(groups.size, "inhibitor", *record.inhibitor(), _INK)


def _ticks(duration: float) -> np.ndarray:
    decade = 10 ** math.floor(math.log10(duration / 10))
    step = next(decade * factor for factor in (1, 2, 5, 10) if duration / (decade * factor) <= 12)
    return np.arange(0, 0.98 * duration, step)
