"""Run a command and take its wall time and its peak memory."""

import compileall
import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path(__file__).parent.parent
PEERS_FOLDER = ROOT / ".venv/peers"
"""The peers' virtualenv, which also holds their `node_modules`."""


class Measured(NamedTuple):
    seconds: float
    megabytes: float


def measure(command: Sequence[str], *, may_fail: bool = False) -> Measured:
    """Memory is resident memory, summed over the process and its children 20 times a second."""
    with tempfile.TemporaryFile() as log:
        started, peak = time.perf_counter(), 0
        process = subprocess.Popen(command, cwd=ROOT, stdout=log, stderr=log)
        watched = psutil.Process(process.pid)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [watched, *watched.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.05)
        seconds = time.perf_counter() - started
        if process.returncode and not may_fail:
            log.seek(0)
            raise SystemExit(f"{command} failed:\n{log.read()[-3000:].decode(errors='replace')}")
    return Measured(seconds, peak / 1e6)


def median(runs: Sequence[Measured]) -> Measured:
    return Measured(*map(statistics.median, zip(*runs, strict=True)))


class Table:
    """Prints medians in Markdown, a row at a time."""

    def __init__(self, ratio_heading: str) -> None:
        print(f"| Run | Seconds | Range | {ratio_heading} | Peak MB |\n{'| --- ' * 5}|")

    def add(self, name: str, runs: Sequence[Measured], ratio: float | None) -> None:
        seconds, megabytes = median(runs)
        spread = f"{min(runs).seconds:.1f} to {max(runs).seconds:.1f}"
        shown = f"{ratio:.2f}" if ratio else ""
        print(f"| {name} | {seconds:.1f} | {spread} | {shown} | {megabytes:.0f} |", flush=True)


def crawl_command(output: Path, **options: object) -> list[str]:
    """Every check is on. The throttle is the fastest allowed on somebody else's site."""
    for package in ("sitemapaudit", "pipelines"):  # As pip has done for the peers.
        compileall.compile_dir(ROOT / package, quiet=1)
    options = {"allowPrivateHosts": True, "requestsPerSecond": 5, **options}
    arguments = [word for name, value in options.items() for word in ("-a", f"{name}={value}")]
    return [sys.executable, "-m", "scrapy", "crawl", "sitemaps", "-O", str(output), *arguments]


def count_records(path: Path) -> int:
    if path.suffix == ".parquet":
        import pyarrow.parquet

        return int(pyarrow.parquet.read_metadata(path).num_rows)
    with path.open("rb") as file:
        return sum(1 for _ in file) - (path.suffix == ".csv")
