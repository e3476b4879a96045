#!/usr/bin/python3
"""Runs to find, and replay rate, for each bug in harnesses/races: Reprise beside libFuzzer.

Exits with 1 unless Reprise finds every bug for 9 seeds in 10, replays every finding every time
with one digest, and finds nothing in any fixed twin.
"""

import argparse
import statistics
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from rig import (
    ROOT,
    Output,
    Reprise,
    figure_in,
    option_parser,
    print_header,
    print_row,
    run,
    work_folder,
)

SUITE = ROOT / "harnesses/races"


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


def search(reprise: Reprise, target: str, seed: int, runs: int, folder: Path) -> Output:
    return reprise.fuzz(target, folder, "--seed", seed, "--runs", runs, "--until-finding")


def score_reprise(reprise: Reprise, bug: Bug, budget: Budget, scratch: Path) -> Score:
    score = Score()
    for seed in range(1, budget.seeds + 1):
        output = search(reprise, bug.target, seed, budget.runs, scratch / f"reprise-{seed}")
        if not output.findings():
            continue
        score.runs_to_find.append(output.count("execs_done"))
        finding = output.findings()[0]
        # Every other finding is replayed from its exported file.
        exported = output.folder / "exported" if seed % 2 == 0 else None
        if exported:
            reprise("export", finding, "-o", exported)
        score.reproduced += reprise.exact_replays(finding, budget.replays, exported)
        score.replays += budget.replays
    return score


def score_libfuzzer(bug: Bug, budget: Budget, scratch: Path) -> Score:
    """libFuzzer runs natively, and sees a deadlock as a timeout."""
    program = scratch / "libfuzzer"
    flags = ["-O1", "-pthread", "-fsanitize=fuzzer", *bug.sanitizers]
    run("clang-19", *flags, bug.source, "-o", program)
    harness = partial(run, program, "-timeout=1", allow=None, folder=scratch)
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
        score.runs_to_find.append(int(figure_in(done.stderr, "number_of_executed_units")))
        score.reproduced += sum(harness(artifact).returncode != 0 for _ in range(budget.replays))
        score.replays += budget.replays
    return score


def measure(bug: Bug, reprise: Reprise, budget: Budget, work: Path) -> Row:
    scratch = Path(tempfile.mkdtemp(prefix=f"{bug.target}.", dir=work))
    twin = search(reprise, f"{bug.target}-fixed", 1, budget.twin_runs, scratch / "twin")
    return Row(
        bug,
        score_reprise(reprise, bug, budget, scratch),
        not twin.findings(),
        score_libfuzzer(bug, budget, scratch),
    )


def parse_arguments() -> argparse.Namespace:
    parser = option_parser(
        __doc__,
        ("--seeds", 10, "campaigns for each bug and fuzzer"),
        ("--runs", 20_000, "the most runs in a campaign"),
        ("--twin-runs", 20_000, "runs on each fixed twin"),
        ("--replays", 100, "replays of each finding"),
        ("--peer-seconds", 60, "the most time for a libFuzzer campaign"),
        ("--jobs", 1, "bugs measured at once; load changes what libFuzzer finds"),
    )
    parser.add_argument("bugs", nargs="*", metavar="BUG", help="such as race-lock-order (all)")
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
    figures = ["Median runs:", "Most runs:", "Replayed:"]
    print_header("Bug", "Reprise found:", *figures, "Twin", "libFuzzer found:", *figures)
    passed = True
    with work_folder(options) as work, ThreadPoolExecutor(options.jobs) as pool:
        for row in pool.map(lambda bug: measure(bug, options.program, budget, work), bugs):
            twin = "clean" if row.twin_is_clean else "FINDING"
            ours, theirs = row.reprise.cells(budget.seeds), row.libfuzzer.cells(budget.seeds)
            print_row([row.bug.target, *ours, twin, *theirs])
            passed &= row.meets_the_goal(budget.seeds)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
