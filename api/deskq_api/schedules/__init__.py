"""Work that is submitted at set times."""
