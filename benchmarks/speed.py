"""Run this project and its peers in turn on each workload, and print medians and ratios."""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.measure import ROOT, Measured, count_records, crawl_command, measure, median
from benchmarks.peers import PEERS
from benchmarks.server import serving
from benchmarks.workloads import WORKLOADS

_CONTENDERS = {
    "plain": ("jsonl", "csv", "parquet", *PEERS),
    "rich": ("jsonl", *PEERS),
    "one-file": ("jsonl", *PEERS),
    "plain-100k": ("jsonl",),
    "many-rules": ("jsonl",),
}


def run_once(contender: str, workload: str, origin: str, peer_python: str) -> Measured:
    with tempfile.TemporaryDirectory() as folder:
        expected = WORKLOADS[workload].urls
        if contender in PEERS:
            output = Path(folder, "out.jsonl")
            script = str(ROOT / "benchmarks/peers.py")
            result = measure([peer_python, script, contender, origin, str(output)])
        else:
            output = Path(folder, f"out.{contender}")
            result = measure(crawl_command(output, urls=origin))
            expected += 1  # The site record.
        if (found := count_records(output)) != expected:
            raise SystemExit(f"{contender} wrote {found:,} of {expected:,} records on {workload}")
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(_CONTENDERS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peer-python", help="a Python that has the peers; without it, no peers")
    arguments = parser.parse_args()

    print(
        "| Workload | Run | Seconds | Ratio to the faster peer | Peak MB |\n|---|---|---|---|---|"
    )
    for workload in arguments.workloads:
        names = [n for n in _CONTENDERS[workload] if arguments.peer_python or n not in PEERS]
        runs = defaultdict(list)
        with serving(workload) as origin:
            for name in names * arguments.rounds:
                runs[name].append(run_once(name, workload, origin, arguments.peer_python))
        medians = {name: median(results) for name, results in runs.items()}
        best = min((medians[name].seconds for name in names if name in PEERS), default=None)
        for name, (seconds, megabytes) in medians.items():
            label = name if name in PEERS else f"sitemapaudit to .{name}"
            ratio = f"{seconds / best:.2f}" if best else ""
            print(
                f"| {workload} | {label} | {seconds:.1f} | {ratio} | {megabytes:.0f} |", flush=True
            )


if __name__ == "__main__":
    main()
