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


@pytest.mark.parametrize(
    ("name", "verdict", "line"),
    [
        ("first_spawned_is_first_run", "crash", 'Some("open")'),
        ("missed_signal", "deadlock", "is stuck here"),
        pytest.param("relock", "crash", "overdrawn", marks=LONG),
        pytest.param("relock_on_a_worker", "crash", "overdrawn", marks=LONG),
        pytest.param("select_run", "crash", "backlog overflowed", marks=LONG),
    ],
)
def test_a_rare_failure_is_found_and_replays(reprise, tasks, tmp_path, name, verdict, line):
    finding, details = search(reprise, tmp_path, (tasks, "--exact", name))
    assert details["verdict"] == verdict
    assert line_with(line, SOURCE) in details["summary"]
    assert_replays_exactly(reprise, finding, details)


@LONG
def test_other_seeds_find_it_too(reprise, tasks, tmp_path):
    for seed in (2, 3):
        search(reprise, tmp_path / str(seed), (tasks, "--exact", "relock"), seed=seed)


@pytest.mark.parametrize("runs", [20, pytest.param(5000, marks=LONG)])
def test_the_correct_twins_pass(reprise, tasks, tmp_path, runs):
    search(reprise, tmp_path, (tasks, "fixed"), runs, expect=0)


def test_outside_a_guest_tokio_keeps_its_own_order(tasks):
    subprocess.run([tasks, "--exact", "relock", "missed_signal"], check=True, timeout=60)


def test_a_tokio_that_the_edits_do_not_fit_is_named(reprise, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/lib.rs").touch()
    (tmp_path / "Cargo.toml").write_text('package = { name = "tokio", version = "1.99.0" }')
    warning = reprise("cargo", "build", cwd=tmp_path).stderr
    assert "tokio 1.99.0 is built as it is" in warning
