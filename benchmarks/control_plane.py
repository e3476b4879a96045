#!/usr/bin/python3
"""Runs and seconds to find each planted bug of harnesses/control-plane, and how well it replays.

Each bug is switched on alone, and its fuzzer starts with no seeds on one worker. Then the whole
control plane runs with every bug off. Exits with 1 unless each bug is found in time and replays
every time with one digest, and the last run finds nothing.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOUND = 77


@dataclass(frozen=True)
class Campaign:
    runs: int
    seconds: int
    findings: list[Path]


@dataclass(frozen=True)
class Bench:
    program: Path
    folder: Path
    seed: int

    def reprise(self, *arguments: object) -> str:
        command = [str(word) for word in (self.program, *arguments)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode not in (0, FOUND):
            raise RuntimeError(f"{' '.join(command)} exited with {done.returncode}:\n{done.stderr}")
        return done.stdout

    def fuzz(self, target: str, seconds: int, *options: str) -> Campaign:
        output = Path(tempfile.mkdtemp(prefix=f"{target}.", dir=self.folder))
        self.reprise("fuzz", target, "-o", output, "--seed", self.seed, "--time", seconds, *options)
        text = (output / "fuzzer_stats").read_text()
        figures = dict(re.findall(r"^(\w+) *: *(\d+)$", text, re.MULTILINE))
        runs = int(figures["runs_to_finding"]) or int(figures["execs_done"])
        return Campaign(
            runs, int(figures["run_time"]), sorted(output.glob("findings/*/finding.json"))
        )

    def exact_replays(self, record: Path, count: int) -> int:
        recorded = json.loads(record.read_text())
        lines = self.reprise("replay", record.parent, "--repeat", count, "--json").splitlines()
        expected = (recorded["verdict"], recorded["digest"])
        return sum((line["verdict"], line["digest"]) == expected for line in map(json.loads, lines))


def fuzzers_by_bug() -> dict[str, str]:
    manifest = tomllib.loads((ROOT / "harnesses/control-plane/target.toml").read_text())
    return {
        bug: name
        for name, variant in manifest["variants"].items()
        if "fuzzers" in variant
        for bug in variant["bugs"].split("+")
    }


def broken_invariant(record: Path) -> str:
    finding = json.loads(record.read_text())
    message: str = finding["detail"] or finding["verdict"]
    return message.split(":")[0]


def print_cells(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def measure_bug(bench: Bench, bug: str, fuzzer: str, seconds: int, replays: int) -> bool:
    campaign = bench.fuzz(f"{fuzzer},bugs={bug}", seconds, "--until-finding")
    cells = [bug, fuzzer, f"{campaign.runs:,}", campaign.seconds]
    if not campaign.findings:
        print_cells([*cells, "NOT FOUND", ""])
        return False
    record = campaign.findings[0]
    exact = bench.exact_replays(record, replays)
    print_cells([*cells, broken_invariant(record), f"{exact}/{replays}"])
    return exact == replays


def measure_clean_run(bench: Bench, seconds: int) -> bool:
    campaign = bench.fuzz("control-plane-fixed", seconds)
    broken = ", ".join(map(broken_invariant, campaign.findings)) or "none"
    print_cells(["none", "control-plane", f"{campaign.runs:,}", campaign.seconds, broken, ""])
    return not campaign.findings


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bugs", nargs="*", metavar="BUG", help="such as join-race, or none (all)")
    for flag, default, meaning in [
        ("--seconds", 600, "the most time for each bug"),
        ("--clean-seconds", 1800, "time with every bug off"),
        ("--replays", 100, "replays of each finding"),
        ("--seed", 1, "of each search"),
    ]:
        parser.add_argument(flag, type=int, default=default, help=f"{meaning} ({default})")
    parser.add_argument("--program", type=Path, default=ROOT / "build/reprise")
    parser.add_argument("--keep", type=Path, help="an existing folder for the campaigns")
    arguments = parser.parse_args()
    if unknown := set(arguments.bugs) - {*fuzzers_by_bug(), "none"}:
        parser.error(f"no such bug: {', '.join(sorted(unknown))}")
    return arguments


def main() -> int:
    options = parse_arguments()
    fuzzers = fuzzers_by_bug()
    print_cells(["Bug", "Fuzzer", "Runs", "Seconds", "Broken invariant", "Replayed"])
    print_cells(["---", "---", "--:", "--:", "---", "--:"])
    passed = True
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.program, options.keep or Path(scratch), options.seed)
        for bug in options.bugs or [*fuzzers, "none"]:
            if bug == "none":
                passed &= measure_clean_run(bench, options.clean_seconds)
            else:
                passed &= measure_bug(bench, bug, fuzzers[bug], options.seconds, options.replays)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
