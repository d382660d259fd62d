"""Generated test images, and measurements of accuracy and speed."""
