"""What the page can ask of the server. No route takes a path: images are asked for by name."""

import base64
import shlex
import zlib
from collections.abc import Callable
from typing import Any, get_type_hints

import msgspec
import numpy as np
from PIL import Image
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from gabor_legion.batch import check
from gabor_legion.batch.summaries import rewrite_report
from gabor_legion.errors import GaborLegionError, UsageError
from gabor_legion.report import encoding
from gabor_legion.report.html import check_section
from gabor_legion.report.palette import css_colours
from gabor_legion.report.thumbnails import overlay_thumbnail
from gabor_legion.viewer import method
from gabor_legion.viewer.edits import Edit
from gabor_legion.viewer.folder import modified
from gabor_legion.viewer.queries import Answer, Chosen, Count, Levels, Named, Part, Pixel, Reach
from gabor_legion.viewer.session import Session

_PALETTE = 256
_THUMBNAIL_SIDE = 96


def status(session: Session) -> dict[str, Any]:
    session.refresh()
    # The revision is read first, so that the page asks again if the marks change meanwhile.
    revision, marking, applying = session.revision, session.marking, session.applying
    return {
        "revision": revision,
        "generation": session.generation,
        "names": marking.names,
        "colours": marking.colours,
        "marked": sorted(marking.maps),
        "based": bool(marking.base),
        "pending": session.is_pending,
        "undoable": bool(session.undoable),
        "redoable": bool(session.redoable),
        "problem": session.problem,
        "progress": applying and applying.progress,
        "outcome": _printable(applying.outcome) if applying else "",
        "failed": bool(applying and applying.failed),
        "checked": str(modified(session.folder.run.path / "points.csv")),
    }


def run(session: Session) -> dict[str, Any]:
    generation, folder = session.generation, session.folder
    images = [
        {"name": name, "doubt": folder.doubt(name), "pictured": "previews" in result.links}
        for name, result in folder.results.items()
    ]
    return {
        "generation": generation,
        "folder": _printable(folder.run.path.name),
        "images": images,
        "palette": css_colours(_PALETTE),
    }


def image(session: Session, named: Named) -> dict[str, Any]:
    opened = session.folder.image(named.image)
    session.prepare(opened)
    return {
        "name": opened.name,
        "shape": opened.shape,
        "bands": opened.bands,
        "names": [f"class {k}" for k in range(1, min(opened.class_count, _PALETTE) + 1)],
        "shares": opened.measured and opened.measured.shares,
    }


def pixel(session: Session, at: Pixel) -> dict[str, Any]:
    opened = session.folder.image(at.image)
    values, has_data = opened.original.read(opened.pixel(at.row, at.column))
    return {
        "values": values.ravel().tolist() if has_data is None or has_data.all() else [],
        "region": opened.region(at.row, at.column),
        "unit": opened.measured and opened.measured.unit,
    }


def pixels(session: Session, part: Part, levels: Levels) -> Response:
    opened = session.folder.image(part.image)
    return _png(opened.picture(part.window(session), part.step, *levels.arguments()))


def surround(session: Session, at: Reach, levels: Levels) -> Response:
    opened = session.folder.image(at.image)
    return _png(opened.surround(at.row, at.column, at.reach, *levels.arguments()))


def thumbnail(session: Session, named: Named) -> Response:
    files = session.folder.result(named.image).files
    if "previews" not in files:
        raise UsageError(f"{named.image} has no thumbnails.")
    return _png(overlay_thumbnail(files["previews"], _THUMBNAIL_SIDE))


def classes(session: Session, part: Part) -> Response:
    return _numbers(
        session.classes(session.folder.image(part.image), part.window(session), part.step)
    )


def marks(session: Session, part: Part) -> Response:
    return _numbers(session.marking.read(part.image, part.window(session), part.step))


def firing(session: Session, part: Part, chosen: Chosen) -> dict[str, Any]:
    opened, step = session.folder.image(part.image), part.step
    class_map = session.classes(opened, part.window(session), step)
    is_in_view = part.top <= chosen.row < part.bottom and part.left <= chosen.column < part.right
    at = (chosen.row - part.top) // step, (chosen.column - part.left) // step
    turns = method.turns(class_map, session.folder.run.config, at if is_in_view else None)
    groups = []
    for place, (time, x) in enumerate(zip(turns.times.tolist(), turns.x.tolist(), strict=True), 2):
        row, column = divmod(int(np.argmax(turns.places == place)), class_map.shape[1])
        saved = opened.label(part.top + row * step, part.left + column * step)
        label = 0 if session.is_pending else saved
        groups.append({"time": time, "x": x, "k": int(class_map[row, column]), "label": label})
    return {
        "map": base64.b64encode(turns.places.tobytes()).decode(),
        "groups": groups,
        "count": turns.count,
        "trace": {"times": turns.trace[0].tolist(), "x": turns.trace[1].tolist()},
    }


def spots(session: Session, wanted: Count) -> list[dict[str, Any]]:
    marking = session.marking
    return [
        {"image": name, "row": row, "column": column, "answer": marking.name_at(name, row, column)}
        for name, row, column in session.learner.spots(marking, wanted.count)
    ]


def command(session: Session) -> str:
    return _printable(shlex.join(session.request().command(session.folder.run.path)))


def points(session: Session) -> dict[str, Any]:
    drawn = [
        {"image": each.image, "row": each.row, "column": each.column, "answer": each.truth}
        for each in check.read_points(session.folder.run)
    ]
    return {"points": drawn, "answers": check.answers(session.folder.run)}


def figures(session: Session) -> Response:
    return HTMLResponse(check_section(check.estimate(session.folder.run)))


def edit(session: Session, change: Edit) -> None:
    session.edit(change)


def draw(session: Session, wanted: Count) -> None:
    check.draw_points(session.folder.run, wanted.count)


def answer(session: Session, given: Answer) -> None:
    point = check.Point(given.image, given.row, given.column, "")
    check.save_answer(session.folder.run, point, given.truth)


def report(session: Session) -> None:
    if not session.is_applying:
        rewrite_report(session.folder.run.path)


_QUESTIONS: list[Callable[..., Any]] = [
    *(status, run, image, pixel, pixels, surround, thumbnail, classes, marks, firing),
    *(spots, command, points, figures),
]
_CHANGES: list[Callable[..., None]] = [
    *(edit, Session.undo, Session.redo, Session.apply, Session.stop, draw, answer, report),
]


def routes(session: Session) -> list[Route]:
    """Each function is a route of its own name. Its annotations say what a request must hold."""
    return [
        *(_route(session, function, "GET") for function in _QUESTIONS),
        *(_route(session, function, "POST") for function in _CHANGES),
    ]


def _route(session: Session, function: Callable[..., Any], verb: str) -> Route:
    hints = get_type_hints(function)
    kinds = [kind for name, kind in hints.items() if name not in ("session", "return")]

    def respond(given: dict[str, str] | bytes) -> Response:
        try:
            if isinstance(given, bytes):
                function(session, *(msgspec.json.decode(given, type=kind) for kind in kinds))
                result: Any = status(session)
            else:
                result = function(
                    session, *(msgspec.convert(given, kind, strict=False) for kind in kinds)
                )
        except (GaborLegionError, OSError, MemoryError, msgspec.DecodeError) as error:
            return PlainTextResponse(_printable(str(error) or "There is not enough memory."), 400)
        if isinstance(result, Response):
            return result
        return Response(msgspec.json.encode(result), media_type="application/json")

    async def endpoint(request: Request) -> Response:
        given = await request.body() if verb == "POST" else dict(request.query_params)
        return await run_in_threadpool(respond, given)

    return Route(f"/{function.__name__}", endpoint, methods=[verb])


def _png(picture: Image.Image) -> Response:
    return Response(encoding.png(picture), media_type="image/png")


def _numbers(values: np.ndarray) -> Response:
    """As 16 bits each. A picture would not do, since browsers may change a picture's values."""
    compressed = zlib.compress(values.astype("<u2").tobytes(), 1)
    headers = {"content-encoding": "deflate"}
    return Response(compressed, headers=headers, media_type="application/octet-stream")


def _printable(text: str) -> str:
    """A file's name may hold bytes that are not UTF-8."""
    return text.encode(errors="replace").decode()
