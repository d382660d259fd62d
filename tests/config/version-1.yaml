version: 1
bank:
  frequencies:
  - 0.3546099290780142
  - 0.1773049645390071
  - 0.08865248226950355
  orientations:
  - 0.0
  - 45.0
  - 90.0
  - 135.0
  bandwidth: 1.0
  aspect: null
  phase: 0.0
  sigma_x: null
  sigma_y: null
textons:
  m: 6
  cell: 1
  pooling: 0.0
  scale: null
  orientation: keep
links:
  method: angle
  classes: null
  detail: 0.0
  min_area: null
  threshold: 0.99
legion:
  engine: ode
  neighbours: 4
  seed: 0
  epsilon: 0.02
  gamma: 40.0
  stimulus: 0.1
  rest: -0.2
  w_t: 16.0
  w_z: 1.0
  theta_p: 0.9
  beta: 0.1
  rho: 0.2
  phi: 3.0
  theta_x: -1.0
  theta_zx: 0.1
  theta_xz: 0.1
  theta: 0.5
  alpha: 0.1
  lam: 1.0
  mu: 0.03
  step: 0.05
  cycles: 40
