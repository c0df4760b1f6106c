"""Runs the stage that standard input asks for. A stage is a module with a run(request)."""

import importlib
import json
import os
import sys
import traceback

from .protocol import Request, send


def main() -> None:
    request = Request(**json.load(sys.stdin))
    try:
        importlib.import_module(f"{__package__}.{request.stage}").run(request)
    except Exception as error:
        # An error on the GPU can poison every later call, so the caller goes on in a new process.
        traceback.print_exc()
        send(exception=f"{type(error).__name__}: {error}"[-20000:])
    else:
        send(finished=True)
    sys.stdout.flush()
    sys.stderr.flush()
    # The GPU runtime's destructors can hang or crash, and there is nothing left to learn.
    os._exit(0)


main()
