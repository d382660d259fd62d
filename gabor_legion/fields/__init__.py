"""An image of any size is looked at field by field: once to survey it, once to assign its cells."""
