"""Tables and lists of numbers, as people save and type them."""

from gabor_legion.io.tables.table import Table, read_table

__all__ = ["Table", "read_table"]
