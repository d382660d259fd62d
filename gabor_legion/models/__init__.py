"""A texture's statistics, the evidence that two differ, and joining them."""

from gabor_legion.models.saved import ClassModel

__all__ = ["ClassModel"]
