"""How many cores the models may take from the DAW."""

import os

_MOST = 4


def thread_count() -> int:
    """Half the processors, but at least two where there are two. OMP_NUM_THREADS overrules that."""
    asked, present = os.environ.get("OMP_NUM_THREADS", ""), os.cpu_count() or 1
    return int(asked) if asked.isdecimal() and int(asked) else min(max(present // 2, 2), present, _MOST)


def bound_threads() -> None:
    """For this process and its children. The libraries read these when they are imported."""
    for name in ("OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "RAYON_NUM_THREADS"):
        os.environ[name] = str(thread_count())
    # Threads that spin while they wait for each other made an edit 25 times slower once the DAW had one of two cores.
    for name, value in {"OMP_WAIT_POLICY": "PASSIVE", "GOMP_SPINCOUNT": "500", "OPENBLAS_NUM_THREADS": "1"}.items():
        os.environ.setdefault(name, value)
