"""What the model is told, and the shape that its answer must have."""
