"""What each command does. One module a command, with what only commands share."""
