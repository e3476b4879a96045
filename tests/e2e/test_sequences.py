"""Bugs that lie in the order of valid requests, in stripped daemons."""

import os
import subprocess
import sys

import pytest
from conftest import ROOT


@pytest.mark.parametrize(
    ("daemon", "seeds"), [("session", 1), pytest.param("machine", 3, marks=pytest.mark.long)]
)
def test_each_search_finds_the_crash(reprise, daemon, seeds):
    """The crash in `session` needs an id from a reply."""
    command = [
        sys.executable,
        ROOT / "benchmarks/sequences.py",
        daemon,
        f"--seeds={seeds}",
        "--trials=1",
    ]
    environment = {**os.environ, "XDG_CACHE_HOME": str(reprise.cache)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert f"| {daemon} | {seeds}/{seeds} |" in done.stdout
