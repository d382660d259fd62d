# The paper's second experiment, a pair of natural textures: paper.yaml on pooled magnitudes.
# It uses the same keys. For more than two textures, use the default preset.

bank:
  frequencies: [1/2.82, 1/5.64, 1/11.28]
  orientations: [0, 45, 90, 135]
  aspect: 0.55          # narrow in angle, as the link sees only a texton's direction

textons:
  m: 6
  cell: 1
  pooling: 16           # pixels: the sigma of the window over which magnitudes are pooled

links:
  method: angle
  threshold: null       # the loosest cut that leaves two major groups

legion:
  engine: ode
  epsilon: 0.01         # longer pulses, so that half of the image is active at once
