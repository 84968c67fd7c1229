"""What replay has learned."""
