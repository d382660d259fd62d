"""Read a model that the user names."""

from pathlib import Path

from gabor_legion.classes.model import ClassModel
from gabor_legion.errors import UsageError

MAX_MODEL_BYTES = 2**26


def read_model(path: Path) -> tuple[bytes, ClassModel]:
    """The file's contents and their meaning. Each fault is a `UsageError` that names the file."""
    try:
        if path.stat().st_size > MAX_MODEL_BYTES:
            raise UsageError(f"it is above the limit of {MAX_MODEL_BYTES >> 20} MB for a model.")
        encoded = path.read_bytes()
        return encoded, ClassModel.from_json(encoded)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from error
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from error
