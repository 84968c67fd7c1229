"""A zip file of what was done, which opens without deskq."""
