"""One go at one job: its lease, folder, inputs, uploads, step log and decisions."""
