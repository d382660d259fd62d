"""From pixels to features: normalised channels, their tone, and textons."""
