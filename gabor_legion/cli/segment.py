"""`gabor-legion segment`."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gabor_legion.cli import FAILED, options

if TYPE_CHECKING:
    from gabor_legion.batch import Resources, Selection

log = logging.getLogger(__name__)

# Each control is a short way to set one key, and is checked and saved as that key.
_CONTROLS = {
    "classes": "links.classes",
    "by": "links.by",
    "detail": "links.detail",
    "min_area": "links.min_area",
    "scale": "textons.scale",
}
_SETTLED_BY_MARKS = "classes", "by", "detail"


@click.command("segment")
@options.output
@click.option("--classes", metavar="N", help="Find this many classes.  [default: automatic]")
@click.option(
    "--by",
    type=click.Choice(["tone", "texture"], case_sensitive=False),
    help="What tells the classes apart.  [default: automatic]",
)
@click.option("--detail", metavar="X", help="-5 to 5: above 0 splits more finely, below 0 less.")
@click.option("--min-area", metavar="PIXELS", help="The area of the smallest region to keep.")
@click.option("--scale", metavar="X", help="The texture's size: 2 is twice as coarse as usual.")
@click.option("--shared", is_flag=True, help="Number the classes alike in all images.")
@click.option(
    "--marks",
    type=click.Path(exists=True, path_type=Path),
    help="Learn the classes from a folder or a file of marks: label images, strokes or GeoJSON,"
    " named as their images. With --model, they correct its classes.",
)
@click.option(
    "--model",
    type=click.Path(exists=True, path_type=Path),
    help="Use the classes of an earlier run: give its model.json, or its folder.",
)
@click.option(
    "--examples",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Take the classes from patches, named by file or sub-folder.",
)
@click.option(
    "--save",
    multiple=True,
    metavar="LIST",
    help="The outputs, with commas. The default is labels, classes, overlays, phases, regions,"
    " images and report; there are also geojson, snapshots and animation."
    " Example: default,geojson.",
)
@click.option(
    "--format",
    "label_format",
    type=click.Choice(["tif", "png"], case_sensitive=False),
    default="tif",
    show_default=True,
    help="The format of labels and classes.",
)
@options.settings
@options.inputs
@options.resources
@options.verbosity
def command(
    selection: Selection,
    out: Path,
    overwrite: bool,
    shared: bool,
    marks: Path | None,
    model: Path | None,
    examples: Path | None,
    save: tuple[str, ...],
    label_format: str,
    config_source: str | None,
    overrides: tuple[str, ...],
    resources: Resources,
    **controls: str | None,
) -> None:
    """Split images into regions of like tone or texture.

    INPUT is any mix of image files and folders. After an interruption, the same command finishes
    the rest. The exit code is 0 if all is done, 1 if an input failed and 2 for a wrong call.

    \b
    Examples:
      gabor-legion segment photo.png -o out
      gabor-legion segment micrographs/ -o out --shared --crop 64
      gabor-legion segment micrographs/ -o out --marks marks/
      gabor-legion segment scene.tif -o out --classes 5 --save default,geojson
    """
    from gabor_legion.batch.request import Request
    from gabor_legion.batch.segment import segment_folder
    from gabor_legion.config import load_config

    given = [f"{_CONTROLS[name]}={value}" for name, value in controls.items() if value is not None]
    request = Request(
        selection,
        load_config(config_source, [*overrides, *given]),
        shared=shared,
        model=options.model_file(model) if model else None,
        examples=examples,
        marks=marks,
        save=save or ["default"],
        label_format=label_format,
        config_file=Path(config_source) if config_source else None,
    )
    if marks and not (model or examples):
        for name in filter(controls.get, _SETTLED_BY_MARKS):
            log.warning("--%s is not used, since the marks say what the classes are.", name)
    if segment_folder(request, out, resources, overwrite=overwrite):
        raise SystemExit(FAILED)
