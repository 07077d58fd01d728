"""The settings of a process that does one command or job, and then ends."""

import atexit
import gc
import os
import signal
import sys


def prepare_process() -> None:
    """Call this before numpy is imported."""
    # Tasks fill the cores; BLAS threads of their own would only compete with them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects that live to the end. Scanning them, also at exit, is a fifth of a small job.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Unwind on a polite kill, so that scratch folders and clusters are cleaned up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
