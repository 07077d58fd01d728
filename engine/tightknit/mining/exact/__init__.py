"""Exact search: branch and bound that proves a group the best."""
