"""One file with all of an installation, made while it runs."""
