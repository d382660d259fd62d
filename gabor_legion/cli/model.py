"""`gabor-legion model`: list, name and merge the classes of a model."""

from collections.abc import Sequence
from pathlib import Path

import click

from gabor_legion.cli import options
from gabor_legion.cli.text import echo_table
from gabor_legion.errors import UsageError
from gabor_legion.io.atomic import atomic_path


@click.command("model")
@click.argument("path", metavar="MODEL", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--name",
    "namings",
    multiple=True,
    metavar="CLASS=NAME",
    help="Name a class, as in 1=pearlite. May be repeated.",
)
@click.option(
    "--merge",
    "merges",
    multiple=True,
    metavar="CLASS,CLASS...",
    help="Make these classes one, under the first one's name. May be repeated.",
)
@click.option(
    "-o",
    "--out",
    "--output",
    "out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file for the changed model.",
)
@click.option("--overwrite", is_flag=True, help="Replace that file if it exists.")
def command(
    path: Path, namings: tuple[str, ...], merges: tuple[str, ...], out: Path | None, overwrite: bool
) -> None:
    """List, name and merge the classes of a model.

    MODEL is a model.json, or the output folder that holds it. A CLASS is a number or a name from
    the list. Classes with one name become one class. Give the new file to `segment --model`.

    \b
    Examples:
      gabor-legion model results/
      gabor-legion model results/ --name 1=ferrite --name 2=pearlite --merge 2,3 -o steel.json
    """
    from gabor_legion.batch.model_file import read_model

    if (namings or merges) and out is None:
        raise UsageError("give a file for the changed model, such as -o named.json.")
    _, model = read_model(options.model_file(path))
    if out is None:
        rows = [[str(number), name] for number, name in enumerate(model.names, 1)]
        echo_table([["class", "name"], *rows], "><")
        return

    names = _new_names(model.names, namings, merges)
    changed = model.renamed(names)
    _check_target(out, overwrite)
    with atomic_path(out) as draft:
        draft.write_bytes(changed.to_json())
    rows = [
        [str(number), name, ", ".join(str(k) for k, each in enumerate(names, 1) if each == name)]
        for number, name in enumerate(changed.names, 1)
    ]
    echo_table([["class", "name", "was"], *rows], "><<")


def _new_names(old: Sequence[str], namings: Sequence[str], merges: Sequence[str]) -> list[str]:
    """A name for each class. Merged classes share theirs, whichever of them was named."""
    first = list(range(len(old)))
    for merge in merges:
        groups = [first[_index(each, old)] for each in merge.split(",")]
        if len(groups) < 2:
            raise UsageError(f"--merge {merge}: give two or more classes, as in 2,3.")
        first = [groups[0] if group in groups else group for group in first]
    given: dict[int, str] = {}
    for naming in namings:
        which, _, name = (part.strip() for part in naming.partition("="))
        if not name:
            raise UsageError(f"--name {naming}: write CLASS=NAME, as in 1=pearlite.")
        if given.setdefault(group := first[_index(which, old)], name) != name:
            raise UsageError(f"--name {naming}: that class is also named {given[group]}.")
    names = [given.get(group, old[group]) for group in first]
    # A class with no name of its own is called by its number, which a merge may have changed.
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names), 1)}
    unnamed = {f"class {number}" for number in range(1, len(old) + 1)}
    return [f"class {numbers[name]}" if name in unnamed else name for name in names]


def _index(text: str, names: Sequence[str]) -> int:
    text = text.strip()
    if text.isdecimal() and 1 <= int(text) <= len(names):
        return int(text) - 1
    if text not in names:
        raise UsageError(f"there is no class {text!r}. Give 1 to {len(names)}, or a listed name.")
    return names.index(text)


def _check_target(out: Path, overwrite: bool) -> None:
    from gabor_legion.batch.record import Record

    if out.name in Record.of(out.parent, "segment").contents.summaries:
        raise UsageError(
            f"{out} belongs to the results in {out.parent}. Save the model under another name,"
            " and give that to `segment --model` with --overwrite."
        )
    if out.exists() and not overwrite:
        raise UsageError(f"{out} exists. Choose another name, or add --overwrite.")
