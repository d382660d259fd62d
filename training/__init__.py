"""Fit the weights that ship in gabor_legion/classes/weights."""
