"""Who is in the fleet, and which job goes to whom."""
