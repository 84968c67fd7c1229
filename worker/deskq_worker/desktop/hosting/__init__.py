"""Real and virtual displays, and the programs that are started on them."""
