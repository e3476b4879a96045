"""`reprise go`: goroutines, `select` and maps in the test case, and Go's own fuzz targets."""

import json
import os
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


@pytest.mark.parametrize(
    ("name", "verdict", "line"),
    [
        ("Relock", "crash", "overdrawn"),
        ("MissedStop", "deadlock", "<-stop"),
        pytest.param("SelectRun", "crash", "backlog overflowed", marks=LONG),
        pytest.param("Atomics", "crash", "claimed twice", marks=LONG),
        pytest.param("LostUpdate", "crash", "update was lost", marks=LONG),
        pytest.param("MapOrder", "crash", "out of order", marks=LONG),
        pytest.param("LockOrder", "deadlock", "Waits for the second", marks=LONG),
    ],
)
def test_a_rare_failure_is_found_and_replays(reprise, races, tmp_path, name, verdict, line):
    finding, details = search(reprise, tmp_path, only(races, name))
    assert details["verdict"] == verdict
    assert line_with(line, SOURCE) in details["summary"]
    assert_replays_exactly(reprise, finding, details)


@LONG
@pytest.mark.parametrize("name", ["Relock", "SelectRun"])
def test_other_seeds_find_it_too(reprise, races, tmp_path, name):
    for seed in (2, 3, 4):
        search(reprise, tmp_path / str(seed), only(races, name), seed=seed)


@pytest.mark.parametrize("runs", [100, pytest.param(5000, marks=LONG)])
def test_the_correct_twins_pass_with_their_idle_workers(reprise, races, tmp_path, runs):
    search(reprise, tmp_path, (races, "-test.run=Fixed$"), runs, expect=0)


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
    assert "WARNING: DATA RACE" in (finding / "console.log").read_text()
    assert_replays_exactly(reprise, finding, details)
