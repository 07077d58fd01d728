"""Each verb's options, declared once for Python, the command line, job files and HTTP."""
