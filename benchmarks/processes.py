"""What a process and all its descendants use."""

import os
import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Usage:
    private_mib: float = 0  # All memory but files and the shared snapshot.
    cpu_seconds: float = 0


def usage_of(pid: int) -> Usage:
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        times = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[11:15]
        children = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return Usage()
    own = Usage(
        sum(int(kib) for kib in re.findall(r"RssAnon:\s*(\d+)", status)) / 1024,
        sum(map(int, times)) / os.sysconf("SC_CLK_TCK"),
    )
    parts = [own, *(usage_of(int(child)) for child in " ".join(children).split())]
    return Usage(sum(part.private_mib for part in parts), sum(part.cpu_seconds for part in parts))
