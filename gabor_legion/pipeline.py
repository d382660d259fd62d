"""The stages in order. An image in memory, one in tiles and one of a folder take the same way."""

from gabor_legion import legion
from gabor_legion.arrays.sources import Map, Source, checked
from gabor_legion.arrays.threads import one_blas_thread
from gabor_legion.classes.doubt import estimate_doubt
from gabor_legion.classes.model import ClassModel, require_classes
from gabor_legion.classes.predict import predict
from gabor_legion.classes.reading import fit
from gabor_legion.config import Config
from gabor_legion.errors import InputError
from gabor_legion.features.image import image_features
from gabor_legion.regions import describe
from gabor_legion.result import TiledResult


@one_blas_thread()
def segment_source(
    source: Source,
    config: Config,
    *,
    model: ClassModel | None = None,
    marks: Source | None = None,
    tile_size: int | None = None,
    map: Map = map,
) -> TiledResult:
    """With a `tile_size`, no features are kept. `map` may hand blocks to other processes."""
    if config.links.method == "angle":
        return _as_published(source, config, model, tile_size)
    config = model.adjust(config) if model else config
    common = model.normalisation if model else None

    features = image_features(source, config, common, keep=not tile_size)
    classes = model or fit(features, map)
    prediction = predict(features, classes, marks, map)
    cell = legion.cell_size(source.shape, config)
    links = legion.link_pixels(prediction.classes, cell, config.legion.neighbours)
    firing = legion.run(links, config.legion)
    labels = legion.LabelMap(links, firing)

    doubt = estimate_doubt(features, classes, prediction)
    filtered = (features.context if model and model.taught else features.textons)[0]
    regions = describe(
        labels, prediction.pieces, filtered.bank, filtered.step / filtered.cell, 1 - doubt
    )
    return TiledResult(
        source.shape, labels.labels, regions, firing, cell, classes.by, doubt, tile_size
    )


def _as_published(
    source: Source, config: Config, model: ClassModel | None, tile_size: int | None
) -> TiledResult:
    from gabor_legion.legion.paper import segment_by_angle  # It imports scipy, which is slow.

    if model:
        require_classes(config)
    if tile_size:
        raise InputError(
            "the angle link cannot work in tiles. Crop the image, or use the default preset."
        )
    pixels, mask = checked(*source.read((slice(0, source.shape[0]), slice(0, source.shape[1]))))
    return segment_by_angle(pixels.mean(axis=2), mask, config)
