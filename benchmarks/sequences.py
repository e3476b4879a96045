#!/usr/bin/python3
"""Runs to find a crash that lies several requests deep, beside uniformly random sequences.

Each daemon is stripped, and has one seed for each verb. The baseline draws 32 of those seeds for
each run. Exits with 1 unless every search finds its crash.
"""

import statistics
import sys
from pathlib import Path

from rig import ROOT, option_parser, print_header, print_row, run, work_folder

DAEMONS = ["machine", "ledger", "handshake", "session", "pool", "cluster", "cache", "upload"]


def write_target(folder: Path, server: Path, daemon: str) -> None:
    (folder / "seeds").mkdir(parents=True)
    requests = run(server, daemon, "requests").stdout.split("\0")[:-1]
    is_http = "HTTP" in requests[0]
    for number, request in enumerate(requests):
        (folder / f"seeds/{number}").write_text(request, newline="\r\n" if is_http else "\n")
    (folder / "target.toml").write_text(f"""
        image.files = {{ "../server" = "/bin/server" }}
        service = [{{ command = ["server", "{daemon}"] }}]
        input = {{ protocol = "{"http" if is_http else "lines"}", port = 7000 }}""")


def main() -> int:
    parser = option_parser(
        __doc__,
        ("--seeds", 5, "searches of each"),
        ("--runs", 3000, "at most"),
        ("--trials", 31, "of chance, which varies widely"),
    )
    parser.add_argument("daemons", nargs="*", metavar="DAEMON", help="by default, all eight")
    options = parser.parse_args()
    seeds = range(1, options.seeds + 1)
    print_header("Daemon", "Found:", "Median runs:", "Worst:", "Random, median:", "Ratio:")
    missed = 0
    with work_folder(options) as work:
        server = work / "server"
        run("gcc", "-O1", "-s", *(ROOT / "benchmarks/stateful").glob("*.c"), "-o", server)
        for daemon in options.daemons or DAEMONS:
            folder = work / daemon
            write_target(folder, server, daemon)
            limits = ("--runs", options.runs, "--until-finding")
            outputs = [
                options.program.fuzz(folder, folder / f"out{seed}", "--seed", seed, *limits)
                for seed in seeds
            ]
            runs = [output.count("execs_done") for output in outputs]
            found = sum(bool(output.findings()) for output in outputs)
            missed += len(seeds) - found
            chance = statistics.median(
                int(run(server, daemon, "chance", s).stdout) for s in range(1, options.trials + 1)
            )
            ours = statistics.median(runs)
            print_row(
                [
                    daemon,
                    f"{found}/{len(seeds)}",
                    round(ours),
                    max(runs),
                    round(chance),
                    f"{ours / chance:.2f}",
                ]
            )
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
