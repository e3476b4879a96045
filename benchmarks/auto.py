#!/usr/bin/python3
"""Runs `reprise auto` on source folders, and tabulates what each harness reached.

Fails if a folder gets no generated harness that runs and covers lines of its library.
"""

import json
import sys
from pathlib import Path
from typing import Any

from rig import option_parser, print_header, print_row, work_folder


def read_json(path: Path) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(path.read_text())
    return fields


def print_targets(out: Path) -> bool:
    """Prints a row for each target; returns whether a generated one works."""
    [repository] = read_json(out / "report.json")["repositories"]
    works = False
    for target in repository["built"].get("targets", []):
        harness = target["harness"]
        report = read_json(out / "targets" / harness["name"] / "report.json")
        lines = report["coverage"]["lines"]
        works |= harness["origin"] != "existing" and lines["covered"] > 0
        print_row(
            [
                repository["name"],
                repository["analysis"]["build_system"],
                f"`{harness['name']}`",
                harness["origin"],
                report["run"]["total_executions"],
                f"{lines['covered']:,} of {lines['total']:,}",
                report["counts"]["open"],
            ]
        )
    return works


def main() -> None:
    parser = option_parser(
        __doc__,
        ("--time", 60, "seconds of fuzzing for each folder"),
        ("--max-harnesses", 2, "harnesses to generate for each folder"),
    )
    parser.add_argument("folders", nargs="+", type=Path, help="the source of C or C++ libraries")
    options = parser.parse_args()

    print_header("Library", "Build", "Target", "Harness", "Runs:", "Lines:", "Findings:")
    failed = []
    with work_folder(options) as work:
        for folder in options.folders:
            out = work / folder.resolve().name
            limits = ("--time", options.time, "--max-harnesses", options.max_harnesses)
            options.program("auto", folder, "-o", out, *limits)
            if not print_targets(out):
                failed.append(str(folder))
    if failed:
        sys.exit(f"no generated harness works for {', '.join(failed)}")


if __name__ == "__main__":
    main()
