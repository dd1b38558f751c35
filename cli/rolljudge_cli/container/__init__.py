"""What the image runs: its entry point, and its health check."""
