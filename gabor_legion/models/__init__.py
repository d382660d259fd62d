"""The statistics of textures, and the evidence that two differ."""
