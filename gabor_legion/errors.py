"""The errors that the package raises on purpose. Each message names the cause and the fix."""


class GaborLegionError(Exception):
    """The root of every error below."""


class UsageError(GaborLegionError, ValueError):
    """A wrong call: nothing was done. The command exits with 2."""


class ConfigError(UsageError):
    """A setting that is unknown, out of range or at odds with another."""


class InputError(GaborLegionError, ValueError):
    """An image or table that cannot be read or used. The command exits with 1."""
