"""Run this project and its peers in turn on each workload, and print medians and ratios."""

import argparse
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.measure import (
    PEERS_FOLDER,
    ROOT,
    Measured,
    Table,
    count_records,
    crawl_command,
    measure,
    median,
)
from benchmarks.server import serving
from benchmarks.workloads import WORKLOADS

PEERS = ("crawlee", "advertools", "ultimate-sitemap-parser")
_FAR_BEHIND = 1.5
_NEARLY_ALL = 0.999
"""Crawlee loses a few lines of a text sitemap. To leave it out for that would flatter us."""
_NO_THROTTLE = "sitemapaudit with no throttle"
_OURS: dict[str, tuple[str, dict[str, object]]] = {
    "sitemapaudit": ("jsonl", {}),
    _NO_THROTTLE: ("jsonl", {"ownSite": True, "requestsPerSecond": 0}),
    "sitemapaudit to Parquet": ("parquet", {}),
    "sitemapaudit to CSV": ("csv", {}),
}
"""The format and the options of each of our runs."""
_WITHOUT_PEERS = ("plain-100k", "plain-2m", "many-rules")


def peer_command(peer: str, origin: str, output: Path) -> list[str]:
    if peer == "crawlee":
        command = ["node", ROOT / "benchmarks/crawlee.cjs", PEERS_FOLDER]
    else:
        command = [PEERS_FOLDER / "bin/python", ROOT / "benchmarks/peers.py", peer]
    return list(map(str, [*command, origin, output]))


def is_far_behind(peer: str, runs: dict[str, list[Measured]]) -> bool:
    """Whether a peer has been so slow that more rounds could not make it the fastest."""
    best = {name: min(results).seconds for name, results in runs.items() if name in PEERS}
    return peer in best and best[peer] > _FAR_BEHIND * min(best.values())


def run_once(contender: str, workload: str, origin: str) -> Measured | None:
    """None if a peer did not get the URLs, and so has no time that could be compared."""
    expected = WORKLOADS[workload].urls
    with tempfile.TemporaryDirectory() as folder:
        if contender in PEERS:
            output = Path(folder, "out.jsonl")
            result = measure(peer_command(contender, origin, output), may_fail=True)
            has_most = output.exists() and count_records(output) >= _NEARLY_ALL * expected
            return result if has_most else None
        suffix, options = _OURS[contender]
        output = Path(folder, f"out.{suffix}")
        result = measure(crawl_command(output, urls=origin, **options))
        if (found := count_records(output) - 1) != expected:  # One is the site record.
            raise SystemExit(f"{contender} has {found:,} of {expected:,} URLs of {workload}")
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=[w for w in WORKLOADS if w != "plain-2m"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peers", nargs="*", default=PEERS, choices=PEERS)
    arguments = parser.parse_args()

    runs: dict[str, dict[str, list[Measured]]] = defaultdict(lambda: defaultdict(list))
    for workload in arguments.workloads:
        peers = () if workload in _WITHOUT_PEERS else arguments.peers
        ours = _OURS if workload == "plain" else ("sitemapaudit", _NO_THROTTLE)
        contenders = [*ours, *peers]
        failed: set[str] = set()
        with serving(workload) as origin:
            # Each round has every contender, so that a slow spell does not fall on one alone.
            for name in contenders * arguments.rounds:
                if name in failed or is_far_behind(name, runs[workload]):
                    continue
                if result := run_once(name, workload, origin):
                    runs[workload][name].append(result)
                else:
                    failed.add(name)
                outcome = f"{result.seconds:.1f} s" if result else "did not get the URLs"
                print(f"{workload}, {name}: {outcome}", file=sys.stderr)

    table = Table("Times as fast as the fastest peer")
    for workload, by_name in runs.items():
        times = [median(results).seconds for name, results in by_name.items() if name in PEERS]
        for name, results in by_name.items():
            ratio = min(times) / median(results).seconds if times else None
            table.add(f"{workload}: {name}", results, ratio)


if __name__ == "__main__":
    main()
