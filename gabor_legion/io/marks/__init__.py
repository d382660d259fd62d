"""Marks: the pixels whose class the user has given, as label images, strokes, masks or GeoJSON."""

from gabor_legion.io.marks.blocks import MarkMap
from gabor_legion.io.marks.folder import Marks, read_marks, write_marks
from gabor_legion.io.marks.legend import write_classes

__all__ = ["MarkMap", "Marks", "read_marks", "write_classes", "write_marks"]
