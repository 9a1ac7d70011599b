"""Judges and renders. Everything here is a pure function of its arguments and the templates."""
