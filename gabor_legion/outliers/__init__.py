"""Tukey's fences, on numbers and on the summaries of images."""
