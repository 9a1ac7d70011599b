"""Replay and proof. Everything runs in throwaway clones; the user's repository is only read."""
