"""Small operations on arrays: sources, windows, resampling and compiling."""
