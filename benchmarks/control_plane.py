#!/usr/bin/python3
"""Runs and seconds to find each planted bug of harnesses/control-plane, and how well it replays.

Each bug is switched on alone, and its fuzzer starts with no seeds on one worker. Then the whole
control plane runs with every bug off. Exits with 1 unless each bug is found in time and replays
every time with one digest, and the last run finds nothing.
"""

import argparse
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

from rig import ROOT, Reprise, finding_json, option_parser, print_header, print_row, work_folder


@dataclass(frozen=True)
class Campaign:
    runs: int
    seconds: int
    findings: list[Path]


@dataclass(frozen=True)
class Bench:
    reprise: Reprise
    folder: Path
    seed: int

    def fuzz(self, target: str, seconds: int, *options: str) -> Campaign:
        folder = Path(tempfile.mkdtemp(prefix=f"{target}.", dir=self.folder))
        output = self.reprise.fuzz(target, folder, "--seed", self.seed, "--time", seconds, *options)
        runs = output.count("runs_to_finding") or output.count("execs_done")
        return Campaign(runs, output.count("run_time"), output.findings())


def fuzzers_by_bug() -> dict[str, str]:
    manifest = tomllib.loads((ROOT / "harnesses/control-plane/target.toml").read_text())
    return {
        bug: name
        for name, variant in manifest["variants"].items()
        if "fuzzers" in variant
        for bug in variant["bugs"].split("+")
    }


def broken_invariant(folder: Path) -> str:
    finding = finding_json(folder)
    message: str = finding["detail"] or finding["verdict"]
    return message.split(":")[0]


def measure_bug(bench: Bench, bug: str, fuzzer: str, seconds: int, replays: int) -> bool:
    campaign = bench.fuzz(f"{fuzzer},bugs={bug}", seconds, "--until-finding")
    cells = [bug, fuzzer, campaign.runs, campaign.seconds]
    if not campaign.findings:
        print_row([*cells, "NOT FOUND", ""])
        return False
    finding = campaign.findings[0]
    exact = bench.reprise.exact_replays(finding, replays)
    print_row([*cells, broken_invariant(finding), f"{exact}/{replays}"])
    return exact == replays


def measure_clean_run(bench: Bench, seconds: int) -> bool:
    campaign = bench.fuzz("control-plane-fixed", seconds)
    broken = ", ".join(map(broken_invariant, campaign.findings)) or "none"
    print_row(["none", "control-plane", campaign.runs, campaign.seconds, broken, ""])
    return not campaign.findings


def parse_arguments() -> argparse.Namespace:
    parser = option_parser(
        __doc__,
        ("--seconds", 600, "the most time for each bug"),
        ("--clean-seconds", 1800, "time with every bug off"),
        ("--replays", 100, "replays of each finding"),
        ("--seed", 1, "of each search"),
    )
    parser.add_argument("bugs", nargs="*", metavar="BUG", help="such as join-race, or none (all)")
    arguments = parser.parse_args()
    if unknown := set(arguments.bugs) - {*fuzzers_by_bug(), "none"}:
        parser.error(f"no such bug: {', '.join(sorted(unknown))}")
    return arguments


def main() -> int:
    options = parse_arguments()
    fuzzers = fuzzers_by_bug()
    print_header("Bug", "Fuzzer", "Runs:", "Seconds:", "Broken invariant", "Replayed:")
    passed = True
    with work_folder(options) as folder:
        bench = Bench(options.program, folder, options.seed)
        for bug in options.bugs or [*fuzzers, "none"]:
            if bug == "none":
                passed &= measure_clean_run(bench, options.clean_seconds)
            else:
                passed &= measure_bug(bench, bug, fuzzers[bug], options.seconds, options.replays)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
