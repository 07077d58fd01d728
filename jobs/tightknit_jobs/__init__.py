"""The faces of tightknit: the command line, jobs and the service."""
