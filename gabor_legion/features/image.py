"""All the features of one image. Each kind is computed when it is first needed."""

from dataclasses import dataclass
from functools import cached_property

from gabor_legion.arrays.memory import reuse_memory
from gabor_legion.arrays.sources import Source
from gabor_legion.config import Config
from gabor_legion.features.context import ContextBlock
from gabor_legion.features.normalisation import Normalisation
from gabor_legion.features.textons import TextonBlock
from gabor_legion.features.tone import ToneBlock

NAME, VERSION = "gabor-tone-context", 1
"""A model records these. Raise the version whenever any feature's values change."""


@dataclass(frozen=True)
class ImageFeatures:
    source: Source
    normalisation: Normalisation
    config: Config
    own: Normalisation
    """The image's own, where `normalisation` may be that of a folder or a model."""
    keep: bool = True
    """Whether the blocks keep their features, so that classes can be fitted again at once."""

    @cached_property
    def textons(self) -> list[TextonBlock]:
        return TextonBlock.cover(self.source, self.normalisation, self.config, keep=self.keep)

    @cached_property
    def tone(self) -> list[ToneBlock]:
        return ToneBlock.cover(self.source, self.normalisation, self.config, keep=self.keep)

    @cached_property
    def context(self) -> list[ContextBlock]:
        """These are large and are used only once in a run, so they are not kept."""
        return ContextBlock.cover(self.source, self.normalisation, self.config)


def image_features(
    source: Source, config: Config, common: Normalisation | None = None, *, keep: bool = True
) -> ImageFeatures:
    """Under the image's own normalisation, or under the `common` one of a folder or a model."""
    reuse_memory()
    own = Normalisation.of(source, common.scale if common else config.textons.scale)
    normalisation = common.for_image(own) if common else own
    return ImageFeatures(source, normalisation, config, own, keep)
