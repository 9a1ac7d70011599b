"""Reads what people write: the cycles, designs, scaffolds and sign-offs of a repository."""
