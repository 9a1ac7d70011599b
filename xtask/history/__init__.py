"""What git knows: the trusted rules, a cycle's commit, and old sources."""
