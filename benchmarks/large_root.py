#!/usr/bin/python3
"""What each worker of `fuzz -j 2` costs when the guest's root file system is large.

The root holds random bytes, which do not compress, and every run reads a part of them. Exits with 1
if the second worker adds more than a quarter of the root's size.
"""

import os
import random
import subprocess
import sys
import time
from pathlib import Path

from processes import usage_of
from rig import option_parser, print_header, print_row, work_folder

MIB = 1 << 20

HARNESS = """
#include <fcntl.h>
#include <reprise.h>
#include <stdio.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  unsigned number = 0;
  for (size_t i = 0; i < size; ++i) number = (number * 256 + data[i]) % FILES;
  char path[32];
  unsigned stored = ~0U;
  snprintf(path, sizeof path, "/data/%u", number);
  pread(open(path, O_RDONLY), &stored, sizeof stored, (1 << 20) - sizeof stored);
  REPRISE_CHECK(stored == number, "%s does not end with its number", path);
  return 0;
}
"""

MANIFEST = """
image.root = "root"
build = [{{ output = "/harness", sources = ["harness.c"], flags = ["-DFILES={files}"] }}]
harness.command = ["/harness"]
"""


def make_target(folder: Path, mib: int) -> None:
    (folder / "root/data").mkdir(parents=True)
    generator = random.Random(1)
    for number in range(mib):
        noise = generator.randbytes(MIB - 4)
        (folder / f"root/data/{number}").write_bytes(noise + number.to_bytes(4, "little"))
    (folder / "harness.c").write_text(HARNESS)
    (folder / "target.toml").write_text(MANIFEST.format(files=mib))


def make_cache(folder: Path) -> Path:
    """Borrows the kernel and saved hosts from the user's cache, and leaves no gigabytes there."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "reprise"
    (folder / "reprise").mkdir(parents=True)
    for path in [*usual.glob("linux-image-*"), *usual.glob("hosts")]:
        (folder / "reprise" / path.name).symlink_to(path)
    return folder


def measure(name: str, command: list[object], cache: Path) -> float:
    """Prints a row, and returns the most memory that the command held."""
    start = time.monotonic()
    environment = {**os.environ, "XDG_CACHE_HOME": str(cache)}
    process = subprocess.Popen([str(word) for word in command], env=environment, stdout=sys.stderr)
    most = 0.0
    while process.poll() is None:
        most = max(most, usage_of(process.pid).private_mib)
        time.sleep(0.5)
    if process.returncode != 0:
        raise RuntimeError(f"{name}: reprise exited with {process.returncode}")
    print_row([name, round(time.monotonic() - start), round(most)])
    return most


def main() -> int:
    options = option_parser(
        __doc__, ("--mib", 2048, "the size of the root"), ("--seconds", 30, "for each campaign")
    ).parse_args()
    with work_folder(options) as folder:
        make_target(folder, options.mib)
        cache = make_cache(folder / "cache")
        print_header("Command", "Seconds:", "Most private memory, MiB:")
        run = [options.program.path, "run", folder, "/dev/null"]
        measure("The first `run`, which boots", run, cache)
        measure("A later `run`", run, cache)
        fuzz = [options.program.path, "fuzz", folder, "--time", options.seconds, "--seed", 1]
        one, two = (
            measure(f"`fuzz -j {jobs}`", [*fuzz, "-j", jobs, "-o", folder / f"out{jobs}"], cache)
            for jobs in (1, 2)
        )
    print(f"\nThe second worker adds {two - one:,.0f} MiB to a root of {options.mib:,} MiB.")
    return 0 if two - one < options.mib / 4 else 1


if __name__ == "__main__":
    sys.exit(main())
