"""One chain coordinator, and the four relational models that it runs."""
