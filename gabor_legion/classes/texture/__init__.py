"""Classes that differ in texture: a Gaussian model of the textons of each."""
