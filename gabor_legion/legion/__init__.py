"""LEGION: locally excitatory, globally inhibitory oscillators (Terman and Wang 1995).

Linked oscillators fall into step, and the inhibitor makes unlinked groups take turns.
"""

import numpy as np

from gabor_legion.config import LegionConfig
from gabor_legion.legion import event
from gabor_legion.legion.event import assemblies
from gabor_legion.legion.firing import Firing
from gabor_legion.legion.network import Links

__all__ = ["Firing", "Links", "assemblies", "run"]


def run(links: Links, config: LegionConfig, *, leaders: np.ndarray | None = None) -> Firing:
    """Run the network from random phases, and read its groups from what fires together.

    Only a group with a leader keeps firing. `leaders` is a boolean grid; None leaves the choice
    to the lateral potential, which favours oscillators that are linked on all sides.
    """
    if config.engine == "event":
        return event.simulate(links, config, leaders)
    from gabor_legion.legion import ode

    return ode.simulate(links, config, leaders)
