"""Classes that differ in tone: grey level, colour or spectrum."""
