"""Serves jobs with the library that the argument names. Its module has one function for each operation."""

import asyncio
import importlib
import inspect
import json
import sys
import threading
import traceback
from types import ModuleType

from job import Job


def run(library: ModuleType, job: Job) -> None:
    try:
        result = getattr(library, job.operation)(job)
        if inspect.iscoroutine(result):
            result = asyncio.run(result)
        job.reply(done=True, value=str(result))
    except Exception:
        job.reply(done=True, error=traceback.format_exc())


def main() -> None:
    library = importlib.import_module("with_" + sys.argv[1].replace("-", "_"))
    jobs: dict[int, Job] = {}
    for line in sys.stdin:
        job = Job(**json.loads(line))
        if job.operation == "cancel":
            jobs[job.id].cancelled = True
        else:
            jobs[job.id] = job
            threading.Thread(target=run, args=(library, job), daemon=True).start()


main()
