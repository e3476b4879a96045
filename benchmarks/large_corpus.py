#!/usr/bin/python3
"""What a corpus ten times as large costs: as seeds, when a run resumes, and in `corpus minimize`.

A cost is the CPU time of the command and its emulated host, less that with one file. Exits with 1
if the larger corpus costs more than 15 times as much as the smaller.
"""

import resource
import sys
from pathlib import Path

from rig import Output, Reprise, option_parser, print_header, print_row, work_folder

MOST_RATIO = 15

# It does nothing, so that the cost is Reprise's own.
HARNESS = "int LLVMFuzzerTestOneInput(const char* data, unsigned long size) { return 0; }"


def cpu_seconds(reprise: Reprise, *arguments: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    reprise(*arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def costs(reprise: Reprise, target: Path, files: int) -> dict[str, float]:
    folder = target.parent / str(files)
    seeds, output = folder / "seeds", Output(folder / "out")
    seeds.mkdir(parents=True)
    for number in range(files):
        (seeds / f"{number:06}").write_text(f"input {number:06}")
    fuzz = ["fuzz", target, "-o", output.folder, "--runs", files, "--seed", 1]
    seconds = {
        "`fuzz -i`": cpu_seconds(reprise, *fuzz, "-i", seeds),
        "`fuzz`, resuming": cpu_seconds(reprise, *fuzz),
        "`corpus minimize`": cpu_seconds(
            reprise, "corpus", "minimize", target, seeds, "-o", folder / "least"
        ),
    }
    if output.count("corpus_count") != files:
        sys.exit(f"the queue has {output.count('corpus_count')} entries, not {files}")
    print(f"{files:,} files: {seconds}", file=sys.stderr, flush=True)
    return seconds


def main() -> int:
    options = option_parser(__doc__, ("--files", 10_000, "in the smaller corpus")).parse_args()
    sizes = (1, options.files, 10 * options.files)
    with work_folder(options) as folder:
        target = folder / "harness"
        (folder / "harness.c").write_text(HARNESS)
        options.program("cc", "-O1", folder / "harness.c", "-o", target)
        options.program("run", target, "/dev/null")
        one, few, many = (costs(options.program, target, size) for size in sizes)
    print_header(
        "Command", "One file, s:", *(f"{size:,} files, s:" for size in sizes[1:]), "Ratio:"
    )
    ratios = []
    for name, fixed in one.items():
        ratios.append((many[name] - fixed) / (few[name] - fixed))
        print_row([name, *(f"{x:.1f}" for x in (fixed, few[name], many[name], ratios[-1]))])
    return 0 if max(ratios) <= MOST_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
