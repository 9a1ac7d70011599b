"""What all languages' parsers share, with no language's name in it."""
