"""Frozen, validated settings, and the YAML files and presets that change them."""

from gabor_legion.config.loading import dump_config, load_config, presets
from gabor_legion.config.schema import BankConfig, Config, LegionConfig, LinksConfig, TextonsConfig

__all__ = [
    "BankConfig",
    "Config",
    "LegionConfig",
    "LinksConfig",
    "TextonsConfig",
    "dump_config",
    "load_config",
    "presets",
]
