bank:
  frequencies: [1/2.82, 1/5.64, 1/11.28]
  orientations: [0, 45, 90, 135]
textons:
  m: 6
  cell: 1
links:
  method: angle
legion:
  engine: ode
