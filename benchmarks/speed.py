"""Run this project and its peers in turn on each workload, and print medians and ratios."""

import argparse
import contextlib
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.measure import ROOT, Measured, Table, count_records, crawl_command, measure, median
from benchmarks.peers import PEERS
from benchmarks.server import serving
from benchmarks.workloads import WORKLOADS

_CONTENDERS = {
    "plain-100k": ("jsonl",),
    "many-rules": ("jsonl",),
    "plain": ("jsonl", "parquet", "csv", *PEERS),
    "rich": ("jsonl", *PEERS),
    "one-file": ("jsonl", *PEERS),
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

    runs: dict[str, dict[str, list[Measured]]] = defaultdict(lambda: defaultdict(list))
    with contextlib.ExitStack() as servers:
        origins = {name: servers.enter_context(serving(name)) for name in arguments.workloads}
        # Each round has every run, so that a slow spell of the machine does not fall on one alone.
        for workload in arguments.workloads * arguments.rounds:
            for name in _CONTENDERS[workload]:
                if arguments.peer_python or name not in PEERS:
                    result = run_once(name, workload, origins[workload], arguments.peer_python)
                    runs[workload][name].append(result)
                    print(f"{workload}, {name}: {result.seconds:.1f} s", file=sys.stderr)

    table = Table("Ratio to the faster peer")
    for workload, by_name in runs.items():
        peers = [median(results).seconds for name, results in by_name.items() if name in PEERS]
        for name, results in by_name.items():
            label = name if name in PEERS else f"sitemapaudit to .{name}"
            table.add(f"{workload}: {label}", results, min(peers, default=None))


if __name__ == "__main__":
    main()
