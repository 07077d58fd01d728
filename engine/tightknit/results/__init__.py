"""Results as plain data, their folders and their exports."""
