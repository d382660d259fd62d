"""Frozen, validated settings, and the YAML files and presets that change them."""

from gabor_legion.config.loading import Settings, dump_config, load_config, presets
from gabor_legion.config.schema import BankConfig, Config, LegionConfig, LinksConfig, TextonsConfig

__all__ = [
    "BankConfig",
    "Config",
    "LegionConfig",
    "LinksConfig",
    "Settings",
    "TextonsConfig",
    "dump_config",
    "load_config",
    "presets",
]
