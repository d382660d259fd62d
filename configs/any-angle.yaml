# The default, blind to orientation: grains and fibres are one material at any angle.
# It uses the same keys as default.yaml: the adaptive link and the event engine.

textons:
  orientation: ignore
