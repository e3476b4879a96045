#!/usr/bin/python3
"""Blocks that each real service covers with feedback, beside its seeds and a run without feedback.

The two campaigns on a target run at the same time, so they meet the same load. Exits with 1 unless
every target repeats exactly, covers the most with feedback, and replays all its findings.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
TARGETS = [
    "dnsmasq",
    "lighttpd",
    "exim",
    "pushgateway",
    "pyftpdlib",
    "libvirtd",
    "qemu-qmp",
    "qemu-devices",
    "wireguard",
]
FOUND = 77
REPEATS = 100
REPLAYS = 10


@dataclass(frozen=True)
class Campaign:
    folder: Path

    def statistic(self, name: str) -> float:
        lines = (self.folder / "fuzzer_stats").read_text().splitlines()
        values = {key.strip(): value for key, value in (line.split(":", 1) for line in lines)}
        return float(values[name])

    @property
    def blocks(self) -> int:
        return int(self.statistic("blocks_found"))

    @property
    def blocks_from_seeds(self) -> int:
        return int(self.statistic("blocks_from_seeds"))

    def cells(self) -> list[str]:
        return [f"{self.blocks:,}", f"{self.statistic('execs_done'):,.0f}"]

    def findings(self) -> list[Path]:
        return sorted(path.parent for path in self.folder.glob("findings/*/finding.json"))

    def longest_seed(self) -> Path:
        return max(self.folder.glob("queue/*,orig:*"), key=lambda path: path.stat().st_size)


@dataclass(frozen=True)
class Row:
    target: str
    equal_digests: int
    guided: Campaign
    blind: Campaign
    exact_findings: int

    @property
    def finding_count(self) -> int:
        return len(self.guided.findings() + self.blind.findings())

    def meets_the_goal(self) -> bool:
        wins = self.guided.blocks > max(self.blind.blocks, self.guided.blocks_from_seeds)
        return wins and self.equal_digests == REPEATS and self.exact_findings == self.finding_count

    def cells(self) -> list[str]:
        return [
            self.target,
            f"{self.equal_digests}/{REPEATS}",
            f"{self.guided.blocks_from_seeds:,}",
            *self.guided.cells(),
            *self.blind.cells(),
            f"{self.guided.statistic('execs_per_sec'):.0f}",
            f"{self.exact_findings}/{self.finding_count}",
        ]


@dataclass(frozen=True)
class Bench:
    program: Path
    seconds: int
    seed: int
    output: Path

    def reprise(self, *arguments: object) -> str:
        words = [str(word) for word in (self.program, *arguments)]
        done = subprocess.run(words, capture_output=True, text=True, errors="replace")
        if done.returncode not in (0, FOUND):
            raise RuntimeError(f"{' '.join(words)} exited with {done.returncode}:\n{done.stderr}")
        return done.stdout

    def runs(self, *arguments: object) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.reprise(*arguments, "--json").splitlines()]

    def fuzz(self, target: str, name: str, *flags: str) -> Campaign:
        folder = self.output / target / name
        # An earlier campaign would be resumed, and its blocks counted.
        folder.mkdir(parents=True)
        limits = ["--time", self.seconds, "--seed", self.seed]
        self.reprise("fuzz", target, "-o", folder, *limits, *flags)
        return Campaign(folder)

    def replays_exactly(self, finding: Path) -> bool:
        recorded = json.loads((finding / "finding.json").read_text())
        runs = self.runs("replay", finding, "--repeat", REPLAYS)
        expected = [(recorded["verdict"], recorded["digest"])] * REPLAYS
        return [(run["verdict"], run["digest"]) for run in runs] == expected

    def measure(self, target: str) -> Row:
        # Boots the guest once, instead of in both campaigns.
        self.runs("run", target, "/dev/null")
        with ThreadPoolExecutor(2) as pool:
            pending = pool.submit(self.fuzz, target, "blind", "--no-feedback")
            guided, blind = self.fuzz(target, "guided"), pending.result()
        repeats = self.runs("run", target, guided.longest_seed(), "--repeat", REPEATS)
        equal_digests = max(Counter(run["digest"] for run in repeats).values())
        exact = sum(map(self.replays_exactly, guided.findings() + blind.findings()))
        return Row(target, equal_digests, guided, blind, exact)


def print_cells(cells: Iterable[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="a bundled name (all nine)")
    parser.add_argument("--seconds", type=int, default=300, help="for each campaign (300)")
    parser.add_argument("--seed", type=int, default=1, help="for the search (1)")
    parser.add_argument("--keep", type=Path, help="a new folder for the campaigns and findings")
    parser.add_argument("--program", type=Path, default=ROOT / "build/reprise")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    arms = ["With feedback", "Runs", "Without", "Runs"]
    print_cells(["Target", "Equal digests", "Seeds", *arms, "Runs/s", "Findings replayed"])
    print_cells(["---", *["--:"] * 8])
    passed = True
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.program, options.seconds, options.seed, options.keep or Path(scratch))
        for row in map(bench.measure, options.targets or TARGETS):
            print_cells(row.cells())
            passed &= row.meets_the_goal()
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
