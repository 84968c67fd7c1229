"""What all routes share: errors, bounds and parameters."""
