"""A cycle's records, and the only writer of a repository's files."""
