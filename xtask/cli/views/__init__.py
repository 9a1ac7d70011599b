"""What each command prints. One module a command."""
