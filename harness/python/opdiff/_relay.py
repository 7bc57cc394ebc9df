"""The backend that a worker loads in place of one in the caller's process. It passes calls on.

The worker imports this file alone, and not the package.
"""

from __future__ import annotations

import os
from multiprocessing.connection import Client
from typing import Any

__version__ = os.environ.get("OPDIFF_RELAYED_VERSION")


class _Session:
    """One loaded model. Closing its connection unloads it."""

    def __init__(self) -> None:
        self.connection = Client(os.environ["OPDIFF_RELAY_SOCKET"])

    def ask(self, request: Any) -> Any:
        self.connection.send(request)
        failure, results = self.connection.recv()
        if failure:
            # The worker tells a refusal from a fallback or a broken environment by the class.
            name, is_import_error, message = failure
            raise type(name, (ImportError if is_import_error else Exception,), {})(message)
        return results

    run = ask


def prepare(model: Any) -> _Session:
    session = _Session()
    session.ask(model.SerializeToString())
    return session
