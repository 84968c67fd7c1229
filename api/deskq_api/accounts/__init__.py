"""What became of each job's work in the application: looked up, resolved or reconciled."""
