# Every pixel gets a class, by tone or by texture, and neighbours of one class are linked. Every
# pixel with data gets a region. The values here are the defaults, so a file of your
# own needs only the lines that it changes. docs/configuration.md lists every key.

bank:                   # both link methods use every key of the bank
  orientations: 6       # a count, or degrees such as [0, 45, 90, 135]
  bandwidth: 1          # octaves

textons:                # both methods use m, cell and pooling; only adaptive uses the rest
  m: null               # keep each texton's m largest entries; null keeps all
  cell: 4               # pixels a side for each texton
  scale: null           # 2 for a texture twice as coarse as the bank expects; null finds it
  orientation: keep

links:                  # adaptive uses by, classes, detail and min_area; angle uses threshold
  method: adaptive
  by: null              # tone or texture; null chooses for each image
  classes: null         # how many classes; null finds the count
  detail: 0             # -5 (coarser) to 5 (finer)
  min_area: null        # pixels in the smallest region; null chooses

# Both engines use neighbours, seed, epsilon, gamma, stimulus, rest, w_t and w_z, and with the angle
# link theta_p. Only ode uses beta, rho, phi, theta_x, theta_zx, theta_xz, step and cycles, and with
# the angle link theta, alpha, lam and mu.
legion:
  engine: event         # the singular limit, for any number of groups; ode integrates the equations
  seed: 0
