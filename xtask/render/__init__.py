"""The page and the report. Each is a pure function of its arguments."""
