"""The dense groups that are most surprising under a background."""
