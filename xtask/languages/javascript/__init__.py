"""JavaScript and TypeScript, with their runners."""
