"""The time and memory of a command, with all the processes that it starts."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    output: bytes


def command(*arguments: object, module: str = "labelparse") -> list[str]:
    return [sys.executable, "-m", module, *map(str, arguments)]


def warm_up(arguments: list[str]) -> None:
    """Run a command once, untimed, so that what it imports has its bytecode compiled, as after an install."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    measure(arguments)


def measure(arguments: list[str]) -> Measured:
    """Run a command. Its memory is sampled, less often as it goes on, since looking takes time from it."""
    peak, done = 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(min(0.01 + (time.perf_counter() - start) / 50, 0.5)):
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))

    with tempfile.TemporaryFile() as errors:
        start, before = time.perf_counter(), os.times()
        process = psutil.Popen(arguments, stdout=subprocess.PIPE, stderr=errors)
        threading.Thread(target=watch, daemon=True).start()
        output, _ = process.communicate()
        seconds, after = time.perf_counter() - start, os.times()
        done.set()
        if process.returncode:
            errors.seek(0)
            raise SystemExit(f"{' '.join(arguments)} failed:\n{(output + errors.read()).decode()[-2000:]}")
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Measured(seconds, cpu, peak, output)
