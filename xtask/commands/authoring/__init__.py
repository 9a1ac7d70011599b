"""`init` and `tie`: from a design to a scaffold."""
