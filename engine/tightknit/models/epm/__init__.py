"""The edge partition model, in which each edge belongs to a group and a node to many."""
