#!/usr/bin/python3
"""Coverage, speed and findings of the DNS, economics, MCP and inference fuzzers.

Exits with 1 unless each real program is covered beyond its seeds, each planted bug is found, the
fixed service gives no finding, and every finding replays every time. A finding in a real program is
printed for a person to judge.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COMPONENTS = ["dns", "economics", "mcp", "inference"]
FOUND = 77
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
    stats: dict[str, str]
    findings: list[Path]
    reproduced: int
    replays: int

    def meets_the_goal(self) -> bool:
        if self.reproduced != self.replays:
            return False
        if self.target.label == "reference":
            return bool(self.findings) == self.target.has_planted_bug
        return int(self.stats["blocks_found"]) > int(self.stats["blocks_from_seeds"])

    def cells(self) -> list[str]:
        def count(key: str) -> str:
            return f"{int(self.stats[key]):,}" if int(self.stats[key]) else ""

        return [
            f"`{self.target.name}`",
            self.target.label,
            count("execs_done"),
            f"{float(self.stats['execs_per_sec']):.1f}",
            count("blocks_from_seeds"),
            count("blocks_found"),
            count("runs_to_finding"),
            f"{self.reproduced}/{self.replays}" if self.findings else "",
        ]


def reprise(program: Path, *arguments: object) -> list[dict[str, str]]:
    """Returns the lines that a command with --json prints."""
    command = [str(word) for word in (program, *arguments)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode not in (0, FOUND):
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return [json.loads(line) for line in done.stdout.splitlines() if "--json" in command]


def measure(target: Target, options: argparse.Namespace, folder: Path) -> Row:
    limits = ["--runs", options.runs] if options.runs else ["--time", options.time]
    if target.has_planted_bug:
        limits = ["--time", 600, "--until-finding"]
    reprise(options.reprise, "fuzz", target.name, "-o", folder, "--seed", options.seed, *limits)
    lines = [line.split(":", 1) for line in (folder / "fuzzer_stats").read_text().splitlines()]
    stats = {key.strip(): value.strip() for key, value in lines}

    findings = sorted(folder.glob("findings/*"))
    reproduced = 0
    for finding in findings:
        digest = json.loads((finding / "finding.json").read_text())["digest"]
        runs = reprise(options.reprise, "replay", finding, "--repeat", options.replays, "--json")
        reproduced += sum(run["digest"] == digest and run["verdict"] != "ok" for run in runs)
    return Row(target, stats, findings, reproduced, options.replays * len(findings))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*", help="only targets whose names start with these")
    parser.add_argument("--time", type=int, default=60, help="seconds for each target")
    parser.add_argument("--runs", type=int, help="runs for each target, in place of --time")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--replays", type=int, default=100, help="replays of each finding")
    parser.add_argument("--output", type=Path, help="a folder that keeps the queues and findings")
    parser.add_argument("--reprise", type=Path, default=ROOT / "build/reprise")
    options = parser.parse_args()

    targets = [
        Target(line["name"], line["label"])
        for line in reprise(options.reprise, "targets", "--json")
        if line["component"] in COMPONENTS
        and line["name"].startswith(tuple(options.prefixes or [""]))
    ]
    if not targets:
        parser.error("no target has such a name")
    output = options.output or Path(tempfile.mkdtemp(prefix="platform-fuzzers-"))

    print("| Target | Label |", " | ".join(COLUMNS), "|")
    print("|---|---|" + "--:|" * len(COLUMNS))
    rows = []
    for target in targets:
        rows.append(measure(target, options, output / target.name))
        print("|", " | ".join(rows[-1].cells()), "|", flush=True)
    for row in rows:
        for finding in row.findings if not row.target.has_planted_bug else []:
            print(f"Not planted: {finding}")
    return 0 if all(row.meets_the_goal() for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
