"""Input files, and the blob store."""
