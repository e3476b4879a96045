"""`reprise go`: goroutines, `select` and maps in the test case, and Go's own fuzz targets."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from test_examples import FOUND, assert_replays_exactly
from test_rust import line_with

MODULE = Path(__file__).parent / "go/races"
SOURCE = MODULE / "races_test.go"
LONG = pytest.mark.long


def build(reprise, folder, *flags):
    reprise("go", "test", "-c", "-o", folder / "races.test", *flags, cwd=MODULE, timeout=900)
    return folder / "races.test"


@pytest.fixture(scope="module")
def races(reprise, tmp_path_factory):
    return build(reprise, tmp_path_factory.mktemp("go"))


def search(reprise, output, command, runs=300, seed=1, expect=FOUND):
    """Runs `reprise test` until it finds something, and returns that finding and its JSON."""
    limits = ("--runs", runs, "--seed", seed, "--until-finding")
    done = reprise("test", "-o", output, *limits, "--", *command, expect=expect, timeout=900)
    if expect != FOUND:
        assert f"runs {runs} " in done.stderr
        return None
    [finding] = (output / "findings").iterdir()
    return finding, json.loads((finding / "finding.json").read_text())


def only(program, name):
    return (program, f"-test.run=^Test{name}$")


def test_each_rare_failure_is_found_and_named_by_its_line(reprise, races, tmp_path):
    bugs = {
        "Relock": ("crash", "overdrawn"),
        "Atomics": ("crash", "claimed twice"),
        "LostUpdate": ("crash", "update was lost"),
        "MapOrder": ("crash", "out of order"),
        "MissedStop": ("deadlock", "<-stop"),
    }
    command = only(races, f"({'|'.join(bugs)}|.*Fixed)")
    reprise("test", "-o", tmp_path, "--runs", 500, "--seed", 1, "--", *command, expect=FOUND)
    found = {}
    for finding in (tmp_path / "findings").iterdir():
        details = json.loads((finding / "finding.json").read_text())
        found[details["verdict"], re.findall(r"races_test.go:\d+", details["summary"])[0]] = finding
    assert set(found) == {(verdict, line_with(line, SOURCE)) for verdict, line in bugs.values()}
    stuck = found["deadlock", line_with("<-stop", SOURCE)]
    assert_replays_exactly(reprise, stuck, json.loads((stuck / "finding.json").read_text()))


@LONG
@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("Relock", "overdrawn"),
        ("SelectRun", "backlog overflowed"),
    ],
)
def test_any_seed_finds_it_in_300_runs(reprise, races, tmp_path, name, line):
    for seed in (1, 2, 3):
        finding, details = search(reprise, tmp_path / str(seed), only(races, name), seed=seed)
        assert line_with(line, SOURCE) in details["summary"]
    assert_replays_exactly(reprise, finding, details)


@LONG
def test_a_deadlock_that_the_collector_cannot_prove_has_its_stacks(reprise, races, tmp_path):
    _, details = search(reprise, tmp_path, only(races, "LockOrder"))
    assert details["verdict"] == "deadlock"
    assert line_with("Waits for the second", SOURCE) in details["summary"]


@LONG
def test_the_correct_twins_pass(reprise, races, tmp_path):
    search(reprise, tmp_path, only(races, "(Relock|SelectRun)Fixed"), 5000, expect=0)


def test_a_fuzz_target_runs_as_it_is_from_its_own_seeds(reprise, races, tmp_path):
    limits = ("--runs", 5000, "--seed", 1, "--until-finding")
    done = reprise("fuzz", f"{races}:FuzzRecord", "-o", tmp_path, *limits, cwd=MODULE, expect=FOUND)
    assert "with 2 seeds" in done.stderr
    [finding] = (tmp_path / "findings").iterdir()
    assert (finding / "input").read_bytes().startswith(b"\xd2\x04REC:")
    assert 'uint16(1234)\n[]byte("REC:' in (finding / "console.log").read_text()
    for target in (races, f"{races}:FuzzAbsent"):
        assert (
            "name a fuzz target" in reprise("fuzz", target, "-o", tmp_path / "no", expect=2).stderr
        )


def test_outside_a_guest_a_test_is_an_ordinary_one(races):
    subprocess.run([races, "-test.run=Relock.+|Fuzz"], cwd=MODULE, check=True, timeout=60)


def test_an_unknown_release_is_refused(reprise, tmp_path):
    (tmp_path / "go").write_text(
        "#!/bin/sh\nprintf '\\ngo1.19.8\\n/go\\n/mod\\nlinux\\namd64\\n'\n"
    )
    (tmp_path / "go").chmod(0o755)
    done = reprise("go", "build", env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}, expect=2)
    assert "cannot order the goroutines of go1.19.8" in done.stderr


@LONG
def test_the_race_detector_sees_a_race_that_needs_a_schedule(reprise, tmp_path):
    program = build(reprise, tmp_path, "-race")
    finding, details = search(reprise, tmp_path / "out", only(program, "HiddenRace"))
    assert details["summary"].startswith("data-race")
    assert_replays_exactly(reprise, finding, details)
