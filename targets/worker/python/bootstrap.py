"""Runs as `python -c`. The worker's sources arrive on stdin, so nothing has to be installed."""

import os
import sys


def main() -> None:
    # `-c` puts the current folder first, where a user's file could shadow the backend.
    sys.path[:] = [entry for entry in sys.path if entry]
    # Workers run side by side, each on one core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    import json
    import types

    # Backends print, and some read: keep both off the protocol.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    setup = json.loads(requests.readline())
    for name, source in setup["modules"]:
        sys.modules[name] = types.ModuleType(name)
        exec(compile(source, name, "exec"), vars(sys.modules[name]))
    sys.modules["opdiff_worker"].serve(setup, requests, replies)


if __name__ == "__main__":
    main()
