#!/usr/bin/python3
"""Blocks that each real service covers beyond its seeds, with feedback and without, at equal runs.

Exits with 1 unless feedback gains more on every target, the geometric mean of the ratios is at
least 1.5, and every finding replays.
"""

import statistics
import sys
from argparse import Namespace
from pathlib import Path

from rig import Output, Reprise, option_parser, print_header, print_row, work_folder

# The runs of one campaign. Most take about half a minute of one core in the emulated host.
RUNS = {
    "lighttpd": 250,
    "libvirtd": 130,
    "qemu-qmp": 120,
    "dnsmasq": 200,
    "exim": 120,
    "pushgateway": 100,
    "pyftpdlib": 100,
    "wireguard": 800,
    "qemu-devices": 1000,
    "libvirt-qemu": 28,
}
REPLAYS = 3
GOAL = 1.5


def mean_gain(outputs: list[Output]) -> float:
    return statistics.mean(
        output.count("blocks_found") - output.count("blocks_from_seeds") for output in outputs
    )


def measure(target: str, folder: Path, options: Namespace) -> float:
    """Prints a row, and returns the ratio of the gains."""
    reprise: Reprise = options.program
    runs = RUNS[target] * options.percent // 100

    def campaigns(name: str, *flags: str) -> list[Output]:
        outputs = []
        for seed in range(1, options.seeds + 1):
            output = folder / f"{name}-{seed}"
            # An earlier campaign would be resumed, and its blocks counted.
            output.mkdir(parents=True)
            outputs.append(reprise.fuzz(target, output, "--runs", runs, "--seed", seed, *flags))
        return outputs

    guided, blind = campaigns("guided"), campaigns("blind", "--no-feedback")
    findings = [finding for output in guided + blind for finding in output.findings()]
    for finding in findings:
        if reprise.exact_replays(finding, REPLAYS) != REPLAYS:
            sys.exit(f"{finding} does not replay")
    ratio = mean_gain(guided) / mean_gain(blind)
    messages = [sum(one.count("messages_sent") for one in arm) for arm in (guided, blind)]
    gains = [round(mean_gain(arm)) for arm in (guided, blind)]
    ratios = [f"{ratio:.2f}", f"{messages[0] / messages[1]:.2f}"]
    seeds = guided[0].count("blocks_from_seeds")
    print_row([f"`{target}`", runs, seeds, *gains, *ratios, len(findings)])
    return ratio


def main() -> int:
    parser = option_parser(
        __doc__, ("--percent", 100, "of each target's runs"), ("--seeds", 3, "searches of each")
    )
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="a bundled name (all ten)")
    options = parser.parse_args()
    gains = ["Gain with feedback:", "Without:", "Ratio:"]
    print_header("Target", "Runs:", "Seeds' blocks:", *gains, "Ratio of messages:", "Findings:")
    with work_folder(options) as folder:
        ratios = [measure(name, folder / name, options) for name in options.targets or RUNS]
    mean = statistics.geometric_mean(ratios)
    print(f"Geometric mean: {mean:.2f}")
    return 0 if min(ratios) > 1 and mean >= GOAL else 1


if __name__ == "__main__":
    sys.exit(main())
