# The model as Cesmeli published it, for gratings: twelve filters, complex textons, the angle link,
# an oscillator for each pixel and the full differential equations. What has no leader, such as
# noise, stays silent and gets label 0. docs/paper.md says where this departs from the paper's text.

bank:                   # the angle link uses every key of the bank
  frequencies: [1/2.82, 1/5.64, 1/11.28]    # 1 / (1.41 k) for k = 2, 4, 8
  orientations: [0, 45, 90, 135]

textons:                # the angle link uses m, cell and pooling, but not scale or orientation
  m: 6
  cell: 1
  pooling: 0            # no pooling: the textons stay complex

links:                  # the angle link uses threshold, but not classes, detail or min_area
  method: angle
  threshold: 0.99       # the least cosine between neighbouring textons inside a region

legion:                 # ode uses every key of legion; default.yaml lists those that event uses
  engine: ode           # parts 12 to 16 groups; event parts any number
