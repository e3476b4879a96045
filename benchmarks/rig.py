"""What the benchmarks share: their options, running Reprise, reading its output, and tables."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
FOUND = 77


def option_parser(
    description: str | None, *numbers: tuple[str, int, str]
) -> argparse.ArgumentParser:
    """Takes --program, --keep, and a whole number for each (flag, default, meaning)."""
    parser = argparse.ArgumentParser(description=description)
    for flag, default, meaning in numbers:
        parser.add_argument(flag, type=int, default=default, help=f"{meaning} ({default})")
    parser.add_argument(
        "--program",
        "--reprise",
        type=lambda path: Reprise(Path(path)),
        default=Reprise(ROOT / "build/reprise"),
        help="the Reprise to measure (build/reprise)",
    )
    parser.add_argument("--keep", "--output", type=Path, help="a folder to work in, which is kept")
    return parser


@contextmanager
def work_folder(options: argparse.Namespace) -> Iterator[Path]:
    """The folder of --keep, or else a temporary one."""
    with tempfile.TemporaryDirectory() as scratch:
        folder: Path = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        yield folder.resolve()


def run(
    *command: object,
    allow: tuple[int, ...] | None = (0,),
    environment: dict[str, str] | None = None,
    folder: Path | None = None,
) -> subprocess.CompletedProcess[str]:
    """Ends the benchmark at an exit code that is not allowed. None allows any."""
    words = [str(word) for word in command]
    variables = {**os.environ, **(environment or {})}
    done = subprocess.run(words, capture_output=True, errors="replace", env=variables, cwd=folder)
    if allow is not None and done.returncode not in allow:
        printed = (done.stdout + done.stderr)[-3000:]
        sys.exit(f"{' '.join(words[:12])} ended with {done.returncode}:\n{printed}")
    return done


def figure_in(text: str, key: str) -> float:
    """The number after "KEY :", as in fuzzer_stats and libFuzzer's final statistics."""
    found = re.search(rf"\b{key} *: *([\d.]+)", text)
    if not found:
        sys.exit(f"no {key} in:\n{text[-3000:]}")
    return float(found[1])


def finding_json(finding: Path) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads((finding / "finding.json").read_text())
    return fields


@dataclass(frozen=True)
class Output:
    """The output folder of `fuzz`, or of one AFL++ instance."""

    folder: Path

    def figure(self, key: str) -> float:
        return figure_in((self.folder / "fuzzer_stats").read_text(), key)

    def count(self, key: str) -> int:
        return int(self.figure(key))

    def findings(self) -> list[Path]:
        return sorted(path.parent for path in self.folder.glob("findings/*/finding.json"))


@dataclass(frozen=True)
class Reprise:
    path: Path

    def __call__(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        return run(self.path, *arguments, allow=(0, FOUND))

    def lines(self, *arguments: object) -> list[dict[str, Any]]:
        """What a command prints with --json."""
        return [json.loads(line) for line in self(*arguments, "--json").stdout.splitlines()]

    def fuzz(self, target: object, folder: Path, *options: object) -> Output:
        self("fuzz", target, "-o", folder, *options)
        return Output(folder)

    def exact_replays(self, finding: Path, count: int, exported: Path | None = None) -> int:
        """How many replays of a finding, or of its export, give the stored verdict and digest."""
        recorded = finding_json(finding)
        runs = self.lines("replay", exported or finding, "--repeat", count)
        return sum(all(one[key] == recorded[key] for key in ("verdict", "digest")) for one in runs)


def print_row(cells: Iterable[object]) -> None:
    """A row of a Markdown table. Whole numbers get separators."""
    texts = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def print_header(*titles: str) -> None:
    """A title that ends in a colon heads a column of figures, which is aligned right."""
    print_row(title.removesuffix(":") for title in titles)
    print_row("--:" if title.endswith(":") else "---" for title in titles)
