"""Runs a command, and tells what it cost."""

import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HAR = ROOT / "target/release/har"


@dataclass
class Cost:
    output: str
    cpu_s: float
    wall_s: float
    peak_mb: float


def run(*command: object) -> Cost:
    started = time.perf_counter()
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, text=True, cwd=ROOT) as child:
        assert child.stdout is not None
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise SystemExit(f"failed: {command}")
    return Cost(output, usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss / 1e3)


def median_of(repeats: int, *command: object) -> Cost:
    return sorted((run(*command) for _ in range(repeats)), key=lambda cost: cost.wall_s)[repeats // 2]
