#!/usr/bin/python3
"""Runs to find, and replay rate, for each bug in harnesses/races: Reprise beside libFuzzer.

Exits with 1 unless Reprise finds every bug for 9 seeds in 10, replays every finding every time
with one digest, and finds nothing in any fixed twin.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SUITE = ROOT / "harnesses/races"
FOUND = 77


@dataclass(frozen=True)
class Budget:
    seeds: int
    runs: int
    twin_runs: int
    replays: int
    peer_seconds: int


@dataclass(frozen=True)
class Bug:
    target: str
    source: Path
    sanitizers: list[str]


@dataclass
class Score:
    """One fuzzer on one bug."""

    runs_to_find: list[int] = field(default_factory=list)
    reproduced: int = 0
    replays: int = 0

    def cells(self, seeds: int) -> list[str]:
        found = f"{len(self.runs_to_find)}/{seeds}"
        if not self.runs_to_find:
            return [found, "", "", ""]
        median, most = statistics.median_high(self.runs_to_find), max(self.runs_to_find)
        return [found, f"{median:,}", f"{most:,}", f"{self.reproduced}/{self.replays}"]


@dataclass(frozen=True)
class Row:
    bug: Bug
    reprise: Score
    twin_is_clean: bool
    libfuzzer: Score

    def meets_the_goal(self, seeds: int) -> bool:
        found_enough = 10 * len(self.reprise.runs_to_find) >= 9 * seeds
        replays_always = self.reprise.reproduced == self.reprise.replays
        return found_enough and replays_always and self.twin_is_clean


def suite() -> list[Bug]:
    variants = tomllib.loads((SUITE / "target.toml").read_text())["variants"]
    return [
        Bug(name, SUITE / variant["source"], variant.get("sanitizers", []))
        for name, variant in variants.items()
        if not name.endswith("-fixed")
    ]


def run(*command: object, folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    return subprocess.run(words, cwd=folder, capture_output=True, text=True, errors="replace")


def reprise(*arguments: object) -> subprocess.CompletedProcess[str]:
    done = run(ROOT / "build/reprise", *arguments)
    if done.returncode not in (0, FOUND):
        raise RuntimeError(f"{' '.join(done.args)} exited with {done.returncode}:\n{done.stderr}")
    return done


def statistic(name: str, text: str) -> int:
    match = re.search(rf"{name} *: *(\d+)", text)
    if match is None:
        raise RuntimeError(f"no {name} in:\n{text[-2000:]}")
    return int(match[1])


def finds_bug(target: str, seed: int, runs: int, output: Path) -> bool:
    done = reprise("fuzz", target, "-o", output, "--seed", seed, "--runs", runs, "--until-finding")
    return done.returncode == FOUND


def exact_replays(finding: Path, recorded: dict[str, object], count: int) -> int:
    lines = reprise("replay", finding, "--repeat", count, "--json").stdout.splitlines()
    expected = (recorded["verdict"], recorded["digest"])
    return sum((line["verdict"], line["digest"]) == expected for line in map(json.loads, lines))


def score_reprise(bug: Bug, budget: Budget, scratch: Path) -> Score:
    score = Score()
    for seed in range(1, budget.seeds + 1):
        output = scratch / f"reprise-{seed}"
        if not finds_bug(bug.target, seed, budget.runs, output):
            continue
        score.runs_to_find.append(statistic("execs_done", (output / "fuzzer_stats").read_text()))
        finding = min((output / "findings").iterdir())
        recorded = json.loads((finding / "finding.json").read_text())
        # Every other finding is replayed from its exported file.
        if seed % 2 == 0:
            reprise("export", finding, "-o", output / "exported")
            finding = output / "exported"
        score.reproduced += exact_replays(finding, recorded, budget.replays)
        score.replays += budget.replays
    return score


def score_libfuzzer(bug: Bug, budget: Budget, scratch: Path) -> Score:
    """libFuzzer runs natively, and sees a deadlock as a timeout."""
    program = scratch / "libfuzzer"
    flags = ["-O1", "-pthread", "-fsanitize=fuzzer", *bug.sanitizers]
    subprocess.run(["clang-19", *flags, str(bug.source), "-o", str(program)], check=True)
    harness = partial(run, program, "-timeout=1", folder=scratch)
    score = Score()
    for seed in range(1, budget.seeds + 1):
        artifact = scratch / f"artifact-{seed}"
        done = harness(
            f"-seed={seed}",
            f"-runs={budget.runs}",
            f"-max_total_time={budget.peer_seconds}",
            f"-exact_artifact_path={artifact}",
            "-print_final_stats=1",
        )
        if not artifact.exists():
            continue
        score.runs_to_find.append(statistic("number_of_executed_units", done.stderr))
        score.reproduced += sum(harness(artifact).returncode != 0 for _ in range(budget.replays))
        score.replays += budget.replays
    return score


def measure(bug: Bug, budget: Budget) -> Row:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        return Row(
            bug,
            score_reprise(bug, budget, scratch),
            not finds_bug(f"{bug.target}-fixed", 1, budget.twin_runs, scratch / "twin"),
            score_libfuzzer(bug, budget, scratch),
        )


def print_cells(cells: Iterable[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bugs", nargs="*", metavar="BUG", help="such as race-lock-order (all)")
    for flag, default, meaning in [
        ("--seeds", 10, "campaigns for each bug and fuzzer"),
        ("--runs", 20_000, "the most runs in a campaign"),
        ("--twin-runs", 20_000, "runs on each fixed twin"),
        ("--replays", 100, "replays of each finding"),
        ("--peer-seconds", 60, "the most time for a libFuzzer campaign"),
        ("--jobs", 1, "bugs measured at once; load changes what libFuzzer finds"),
    ]:
        parser.add_argument(flag, type=int, default=default, help=f"{meaning} ({default})")
    arguments = parser.parse_args()
    if unknown := set(arguments.bugs) - {bug.target for bug in suite()}:
        parser.error(f"no such bug: {', '.join(sorted(unknown))}")
    return arguments


def main() -> int:
    options = parse_arguments()
    budget = Budget(
        options.seeds, options.runs, options.twin_runs, options.replays, options.peer_seconds
    )
    bugs = [bug for bug in suite() if not options.bugs or bug.target in options.bugs]
    figures = ["Median runs", "Most runs", "Replayed"]
    print_cells(["Bug", "Reprise found", *figures, "Twin", "libFuzzer found", *figures])
    print_cells(["---", *["--:"] * 4, "---", *["--:"] * 4])
    passed = True
    with ThreadPoolExecutor(options.jobs) as pool:
        for row in pool.map(partial(measure, budget=budget), bugs):
            twin = "clean" if row.twin_is_clean else "FINDING"
            ours, theirs = row.reprise.cells(budget.seeds), row.libfuzzer.cells(budget.seeds)
            print_cells([row.bug.target, *ours, twin, *theirs])
            passed &= row.meets_the_goal(budget.seeds)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
