"""The time and memory of a whole process."""

import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

WORK = Path(__file__).parent.absolute() / "work"
GRAPHSITE = str(Path(sys.executable).with_name("graphsite"))
OUTPUT, ERRORS = WORK / "stdout", WORK / "stderr"


class Run(NamedTuple):
    seconds: float
    status: int
    #: The sum of the peaks of the process and its children; 0 unless it was asked for.
    megabytes: float


def run(command, with_memory=False):
    """Run a command with its output in OUTPUT and ERRORS. Watching memory costs a little time."""
    peaks = {}
    WORK.mkdir(exist_ok=True)
    with OUTPUT.open("wb") as output, ERRORS.open("wb") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors, cwd=WORK)
        while with_memory and process.poll() is None:
            _note_peaks(process.pid, peaks)
            time.sleep(min(0.2, 0.005 + (time.perf_counter() - start) / 200))
        status = process.wait()
        return Run(time.perf_counter() - start, status, sum(peaks.values()) / 1000)


def _note_peaks(pid, peaks, is_child=False):
    with suppress(OSError, KeyError):
        sizes = dict(re.findall(r"(\w+):\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text()))
        shared = int(sizes["RssFile"]) if is_child else 0  # the libraries that its parent has too
        peaks[pid] = (int(sizes["VmHWM"]) - shared) * 1.024
        for thread in os.listdir(f"/proc/{pid}/task"):
            for child in Path(f"/proc/{pid}/task/{thread}/children").read_text().split():
                _note_peaks(child, peaks, is_child=True)


def expect(what, got, wanted):
    """A wrong answer makes its time meaningless."""
    if got != wanted:
        sys.exit(f"wrong answer for {what}: got {str(got)[:500]}, wanted {str(wanted)[:500]}")
