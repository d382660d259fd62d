"""Complex Gabor filters (Bovik, Clark and Geisler 1990), and banks of them."""

from gabor_legion.gabor.bank import GaborBank
from gabor_legion.gabor.filter import GaborFilter

__all__ = ["GaborBank", "GaborFilter"]
