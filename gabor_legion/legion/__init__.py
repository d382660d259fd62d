"""LEGION: locally excitatory, globally inhibitory oscillators (Terman and Wang 1995).

Linked oscillators fall into step, and the inhibitor makes unlinked groups take turns.
"""

import numpy as np

from gabor_legion.config import LegionConfig
from gabor_legion.errors import UsageError
from gabor_legion.legion import event
from gabor_legion.legion.components import connected_components
from gabor_legion.legion.firing import Firing
from gabor_legion.legion.grid import Links
from gabor_legion.legion.network import Network
from gabor_legion.legion.pixels import LabelMap, PixelLinks, cell_size, link_pixels

__all__ = [
    "Firing",
    "LabelMap",
    "Links",
    "Network",
    "PixelLinks",
    "cell_size",
    "connected_components",
    "link_pixels",
    "run",
]


def run(
    links: Network, config: LegionConfig | None = None, *, leaders: np.ndarray | None = None
) -> Firing:
    """Run the network from random phases, and read its groups from what fires together.

    Only a group with a leader keeps firing. `leaders` is boolean, shaped like `links.stimulated`.
    Without it, every oscillator of `link_pixels` leads. In any other network the lateral
    potential chooses the oscillators that are linked on all sides.
    """
    config = config or LegionConfig()
    leaders = links.leaders if leaders is None else np.asarray(leaders, bool)
    if leaders is not None:
        if leaders.shape != links.stimulated.shape:
            raise UsageError(
                f"leaders is shaped {leaders.shape}, the oscillators {links.stimulated.shape}."
            )
        leaders = (leaders & links.stimulated).ravel()
    if config.engine == "event":
        return event.simulate(links, config, leaders)
    from gabor_legion.legion import ode

    return ode.simulate(links, config, leaders)
