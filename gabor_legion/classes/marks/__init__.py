"""Classes that are taught by marks: a small perceptron on the features of each pixel."""
