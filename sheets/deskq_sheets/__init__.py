"""The files that people bring and take away: tables of tasks, and tables of results."""
