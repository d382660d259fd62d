"""The local page of `gabor-legion view`, on which a run is looked at, corrected and checked."""
