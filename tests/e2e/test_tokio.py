"""`reprise cargo test`: the order of tokio's tasks and the choices of `select!`."""

import subprocess

import pytest
from test_examples import assert_replays_exactly
from test_go import search
from test_rust import CRATES, line_with

SOURCE = CRATES / "tasks/src/lib.rs"
LONG = pytest.mark.long


@pytest.fixture(scope="module")
def tasks(reprise):
    options = ("--no-run", "--locked", "--target-dir", reprise.cache / "cargo-tests")
    done = reprise("cargo", "test", *options, cwd=CRATES / "tasks", timeout=900)
    assert "warning" not in done.stderr
    [program] = done.stdout.splitlines()
    return program


def test_a_stuck_task_shows_where_it_waits_and_a_sleeping_one_is_not_stuck(
    reprise, tasks, tmp_path
):
    command = (tasks, "--exact", "long_sleep", "missed_signal")
    finding, details = search(reprise, tmp_path, command)
    assert details["verdict"] == "deadlock"
    assert line_with("is stuck here", SOURCE) in details["summary"]
    assert "test long_sleep ... ok" in (finding / "console.log").read_text()


@LONG
@pytest.mark.parametrize(
    ("name", "line", "seeds"),
    [
        ("relock", "overdrawn", (1, 2, 3)),
        ("select_run", "backlog overflowed", (1, 2, 3)),
        ("relock_on_a_worker", "overdrawn", (1,)),
        ("first_spawned_is_first_run", 'Some("open")', (1,)),
    ],
)
def test_it_is_found_in_300_runs_and_replays(reprise, tasks, tmp_path, name, line, seeds):
    for seed in seeds:
        command = (tasks, "--exact", name)
        finding, details = search(reprise, tmp_path / str(seed), command, seed=seed)
        assert line_with(line, SOURCE) in details["summary"]
    assert_replays_exactly(reprise, finding, details)


@LONG
def test_the_correct_twins_pass(reprise, tasks, tmp_path):
    search(
        reprise, tmp_path, (tasks, "--exact", "relock_fixed", "select_run_fixed"), 5000, expect=0
    )


def test_outside_a_guest_tokio_keeps_its_own_order(tasks):
    subprocess.run([tasks, "--exact", "relock", "missed_signal"], check=True, timeout=60)


def test_a_tokio_that_the_edits_do_not_fit_is_named(reprise, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/lib.rs").touch()
    (tmp_path / "Cargo.toml").write_text('package = { name = "tokio", version = "1.99.0" }')
    warning = reprise("cargo", "build", cwd=tmp_path).stderr
    assert "tokio 1.99.0 is built as it is" in warning
