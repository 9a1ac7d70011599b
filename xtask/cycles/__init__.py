"""What each command does to a cycle. Only this package writes in the user's repository."""
