#!/usr/bin/python3
"""Coverage, speed and findings of the DNS, economics, MCP and inference fuzzers.

Exits with 1 unless each real program is covered beyond its seeds, each planted bug is found, the
fixed service gives no finding, and every finding replays every time. A finding in a real program is
printed for a person to judge.
"""

import argparse
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from rig import Output, option_parser, print_header, print_row

COMPONENTS = ["dns", "economics", "mcp", "inference"]
COLUMNS = ["Runs", "Runs/s", "Blocks from seeds", "Blocks found", "Runs to find", "Replays"]


@dataclass(frozen=True)
class Target:
    name: str
    label: str

    @property
    def has_planted_bug(self) -> bool:
        return self.label == "reference" and not self.name.endswith("-fixed")


@dataclass(frozen=True)
class Row:
    target: Target
    output: Output
    findings: list[Path]
    reproduced: int
    replays: int

    def meets_the_goal(self) -> bool:
        if self.reproduced != self.replays:
            return False
        if self.target.label == "reference":
            return bool(self.findings) == self.target.has_planted_bug
        return self.output.count("blocks_found") > self.output.count("blocks_from_seeds")

    def cells(self) -> list[object]:
        def count(key: str) -> object:
            return self.output.count(key) or ""

        return [
            f"`{self.target.name}`",
            self.target.label,
            count("execs_done"),
            f"{self.output.figure('execs_per_sec'):.1f}",
            count("blocks_from_seeds"),
            count("blocks_found"),
            count("runs_to_finding"),
            f"{self.reproduced}/{self.replays}" if self.findings else "",
        ]


def measure(target: Target, options: argparse.Namespace, folder: Path) -> Row:
    limits = ["--runs", options.runs] if options.runs else ["--time", options.time]
    if target.has_planted_bug:
        limits = ["--time", 600, "--until-finding"]
    output = options.program.fuzz(target.name, folder, "--seed", options.seed, *limits)
    findings = output.findings()
    reproduced = sum(options.program.exact_replays(one, options.replays) for one in findings)
    return Row(target, output, findings, reproduced, options.replays * len(findings))


def main() -> int:
    parser = option_parser(
        __doc__,
        ("--time", 60, "seconds for each target"),
        ("--runs", 0, "runs for each target, in place of --time"),
        ("--seed", 1, "of each search"),
        ("--replays", 100, "replays of each finding"),
    )
    parser.add_argument("prefixes", nargs="*", help="only targets whose names start with these")
    options = parser.parse_args()

    targets = [
        Target(line["name"], line["label"])
        for line in options.program.lines("targets")
        if line["component"] in COMPONENTS
        and line["name"].startswith(tuple(options.prefixes or [""]))
    ]
    if not targets:
        parser.error("no target has such a name")
    output = options.keep or Path(tempfile.mkdtemp(prefix="platform-fuzzers-"))

    print_header("Target", "Label", *(f"{column}:" for column in COLUMNS))
    rows = []
    for target in targets:
        rows.append(measure(target, options, output / target.name))
        print_row(rows[-1].cells())
    for row in rows:
        for finding in row.findings if not row.target.has_planted_bug else []:
            print(f"Not planted: {finding}")
    return 0 if all(row.meets_the_goal() for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
