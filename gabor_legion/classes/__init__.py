"""Classes: fitting them to features, predicting them for pixels, and the model file."""
