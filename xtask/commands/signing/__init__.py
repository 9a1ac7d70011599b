"""`sign`: from a sponsor's decisions to their record."""
