"""What all test runners share. Each runner itself stands in its language's folder."""
