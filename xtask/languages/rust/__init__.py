"""Rust, with cargo."""
