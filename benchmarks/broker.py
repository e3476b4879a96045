#!/usr/bin/python3
"""Whether Redis, PostgreSQL and the orchestrator keep up with a fleet.

The lanes, the orchestrator and the strategy agent are the real ones, on real servers on loopback.
Each simulated worker is a thread with connections of its own, which sleeps where it would fuzz.
The peer is the same number of threads on the same servers, doing only what any durable queue must.
"""

import json
import os

from rig import ROOT, option_parser, print_header, print_row, run, work_folder
from servers import Postgres, Redis


def main() -> None:
    options = option_parser(
        __doc__,
        ("--workers", 200, "simulated workers"),
        ("--slice", 60, "seconds in a slice, on average"),
        ("--seconds", 20, "for each row"),
    ).parse_args()
    run("cmake", "--build", ROOT / "build", "--target", "broker_benchmark")
    with (
        work_folder(options) as folder,
        Postgres(connections=2 * options.workers + 20) as postgres,
        Redis() as redis,
    ):

        def measure(name: str, slice_seconds: object) -> dict[str, float]:
            file = folder / f"{name}.toml"
            fleet = f'database = "{postgres.url}"\nbroker = "{redis.url}"\nstore = "store"\n'
            file.write_text(f'[[target]]\ntarget = "unused"\n[fleet]\n{fleet}')
            done = run(
                *(ROOT / "build/broker_benchmark", file, options.workers),
                *(slice_seconds, options.seconds),
                environment={"PGPASSWORD": postgres.password, "REDIS_PASSWORD": redis.password},
            )
            figures: dict[str, float] = json.loads(done.stdout)
            return figures

        load = os.getloadavg()[0]
        paced, flat_out = measure("paced", options.slice), measure("flat-out", 0)
        bare = measure("bare", "bare")
        repeated = postgres.rows("SELECT COUNT(*) FROM tasks WHERE attempts > 1")[0]

    print_header("Load", "Slices a second:", "Messages a second:", "Of the peer's:", "Fuzzing:")
    for title, figures in (
        (f"Slices of {options.slice} s", paced),
        ("Slices that take no time", flat_out),
        ("Peer: bare Redis and PostgreSQL", bare),
    ):
        messages = figures["messages_per_second"]
        print_row(
            [
                title,
                "" if figures is bare else f"{figures['slices_per_second']:.1f}",
                round(messages),
                f"{messages / bare['messages_per_second']:.2f}",
                f"{figures['busy_share']:.1%}" if figures is paced else "",
            ]
        )
    print(f"\n{options.workers} workers; {repeated} tasks were done twice; load before: {load:.1f}")


if __name__ == "__main__":
    main()
