"""Running a parser in a process of its own, where it has the main thread and can be stopped if it hangs."""

import multiprocessing
import os
import signal
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from labelparse.testing.properties import Failure, Fault, ParserFunction, Violation
from labelparse.testing.trials import CaseRecipe, RowPlan

# A forked process inherits the parser, so lambdas and closures work.
_CONTEXT: Any = multiprocessing.get_context("fork" if hasattr(os, "fork") else "spawn")


class Worker:
    """Runs cases, each for at most `timeout` seconds. Close it after use."""

    def __init__(self, function: ParserFunction, rows: list[RowPlan], timeout: float) -> None:
        self.function = function
        self.rows = rows
        self.timeout = timeout
        self._process: Any = None

    def run(self, recipe: CaseRecipe) -> Failure | None:
        try:
            if self._process is None:
                self._start()
            self._pipe.send(recipe)
            self._pipe.recv()  # The case is built: the clock times the parser alone.
            if self._pipe.poll(self.timeout):
                failure: Failure | None = self._pipe.recv()
                return failure
        except (EOFError, ConnectionError):
            return self._stop(recipe, "crashes", "ends its process")
        return self._stop(recipe, "hangs", f"gives no result within the timeout of {self.timeout:g} s")

    def close(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self._process = None

    def _start(self) -> None:
        self._pipe, theirs = _CONTEXT.Pipe()
        process = _CONTEXT.Process(target=_serve, args=(self.function, self.rows, self.timeout, theirs, self._pipe))
        process.start()
        theirs.close()
        self._process = process

    def _stop(self, recipe: CaseRecipe, fault: Fault, detail: str) -> Failure:
        self.close()
        case, _ = recipe.build(self.rows)
        return Failure.of(fault, case, f"when repeated, {detail}" if case.kind == "fragment" else detail)


def _serve(
    function: ParserFunction, rows: list[RowPlan], timeout: float, pipe: Connection, parents_end: Connection
) -> None:
    parents_end.close()  # Or this process would wait for ever once the parent has gone.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # What a parser prints on thousands of replies would bury the report.
    silence = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(silence, stream)
    with suppress(EOFError):
        while True:
            recipe: CaseRecipe = pipe.recv()
            case, _ = recipe.build(rows)
            if hasattr(signal, "setitimer"):
                # Ends a spinning parser whose parent was killed. It counts CPU time, so it never beats the timeout.
                signal.setitimer(signal.ITIMER_PROF, (timeout + 1) * (os.cpu_count() or 1))
            pipe.send(None)
            try:
                rows[recipe.row].property.holds(function, case)
            except Violation as violation:
                pipe.send(violation.failure)
            else:
                pipe.send(None)
