#!/usr/bin/python3
"""Blocks that each real service covers with feedback, beside its seeds and a run without feedback.

The two campaigns on a target run at the same time, so they meet the same load. Exits with 1 unless
every target repeats exactly, covers the most with feedback, and replays all its findings.
"""

import sys
from argparse import Namespace
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rig import Output, Reprise, option_parser, print_header, print_row, work_folder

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
REPEATS = 100
REPLAYS = 10


def measure(target: str, folder: Path, options: Namespace) -> bool:
    """Prints a row, and returns whether the target met the goal."""
    reprise: Reprise = options.program

    def fuzz(name: str, *flags: str) -> Output:
        # An earlier campaign would be resumed, and its blocks counted.
        (folder / name).mkdir(parents=True)
        limits = ["--time", options.seconds, "--seed", options.seed]
        return reprise.fuzz(target, folder / name, *limits, *flags)

    # Boots the guest once, instead of in both campaigns.
    reprise("run", target, "/dev/null")
    with ThreadPoolExecutor(2) as pool:
        pending = pool.submit(fuzz, "blind", "--no-feedback")
        guided, blind = fuzz("guided"), pending.result()
    longest = max(guided.folder.glob("queue/*,orig:*"), key=lambda path: path.stat().st_size)
    repeats = reprise.lines("run", target, longest, "--repeat", REPEATS)
    equal = max(Counter(run["digest"] for run in repeats).values())
    findings = guided.findings() + blind.findings()
    exact = sum(reprise.exact_replays(finding, REPLAYS) == REPLAYS for finding in findings)

    seeds, best, other = (
        guided.count("blocks_from_seeds"),
        guided.count("blocks_found"),
        blind.count("blocks_found"),
    )
    runs = guided.count("execs_done")
    figures = [seeds, best, runs, other, blind.count("execs_done"), round(runs / options.seconds)]
    print_row([f"`{target}`", f"{equal}/{REPEATS}", *figures, f"{exact}/{len(findings)}"])
    return best > max(other, seeds) and equal == REPEATS and exact == len(findings)


def main() -> int:
    parser = option_parser(
        __doc__, ("--seconds", 300, "for each campaign"), ("--seed", 1, "for the search")
    )
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="a bundled name (all nine)")
    options = parser.parse_args()
    arms = ["With feedback:", "Runs:", "Without:", "Runs:"]
    print_header("Target", "Equal digests:", "Seeds:", *arms, "Runs/s:", "Findings replayed:")
    with work_folder(options) as folder:
        met = [measure(name, folder / name, options) for name in options.targets or TARGETS]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
