"""Group ids that last from run to run, and what changed between two runs."""
