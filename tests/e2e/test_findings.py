"""Verdicts, their stacks, and what can be done with a finding."""

import json
import shutil
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"

# By input: verdict, kind, and the function at the top of the stack.
BUGS = {
    "segv": ("crash", "segmentation-fault", "bad_store"),
    "child": ("crash", "abort", "abort_in_child"),
    "asan": ("crash", "heap-use-after-free", "use_after_free"),
    "libc": ("crash", "heap-buffer-overflow", "overflow_in_libc"),
    "ubsan": ("crash", "signed-integer-overflow", "signed_overflow"),
    "invariant": ("logic", "invariant", "two_invariants"),
    "invariant.": ("logic", "invariant", "two_invariants"),
    "assert": ("crash", "assertion-failure", "failed_assertion"),
    "recursion": ("crash", "stack-overflow", "recursion"),
    "oom": ("memory", "out-of-memory", "exhaust_memory"),
    "panic": ("crash", "kernel-panic", "sysrq_handle_crash"),
    "hang": ("hang", "busy-hang", None),
    "deadlock": ("deadlock", "deadlock", None),
}
REPEATS = ["segv...", "asan..", "invariant..", "hang.", "hang..", "hang...", "deadlock."]


def read_json(finding: Path) -> dict:
    return json.loads((finding / "finding.json").read_bytes())


def functions(stack: list[dict]) -> list[str]:
    return [frame["function"] for frame in stack]


@pytest.fixture(scope="module")
def target(tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("many_bugs")
    (folder / "target.toml").write_text(f"""
        name = "many-bugs"
        label = "reference"
        [limits]
        timeout_ms = 20
        [[build]]
        output = "/bin/many_bugs"
        sources = ["{PROGRAMS / "many_bugs.c"}"]
        flags = ["-fsanitize=address,undefined"]
        [harness]
        command = ["/bin/many_bugs"]
    """)
    (folder / "seeds").mkdir()
    for number, text in enumerate([*BUGS, *REPEATS]):
        (folder / "seeds" / f"{number:02}").write_text(text)
    return folder


@pytest.fixture(scope="module")
def findings(reprise, target, tmp_path_factory) -> dict[str, Path]:
    """By the input that each was first found with."""
    output = tmp_path_factory.mktemp("output")
    reprise("fuzz", target, "-o", output, "--runs", len(BUGS) + len(REPEATS), expect=77)
    return {(path / "input").read_text(): path for path in (output / "findings").iterdir()}


@pytest.fixture
def copy_of(findings, tmp_path):
    return lambda name: shutil.copytree(findings[name], tmp_path / name)


def test_each_fault_is_exactly_one_finding(findings):
    assert sorted(findings) == sorted(BUGS)


@pytest.mark.parametrize("name", BUGS)
def test_verdict_and_stack(findings, name):
    verdict, kind, function = BUGS[name]
    finding = read_json(findings[name])
    assert (finding["verdict"], finding["kind"]) == (verdict, kind)
    assert finding["target"]["label"] == "reference"
    if function:
        assert finding["stack"][0]["function"] == function
    if name not in ("panic", "recursion", "deadlock"):
        assert "LLVMFuzzerTestOneInput" in functions(finding["stack"])


def test_a_hang_is_named_by_its_loop(findings):
    assert "endless_loop" in read_json(findings["hang"])["signature"]


def test_a_deadlock_names_each_party(findings):
    tasks = read_json(findings["deadlock"])["tasks"]
    assert {task["stack"][0]["function"] for task in tasks[:2]} == {
        "left_then_right",
        "right_then_left",
    }


def test_the_sanitizers_report_is_symbolised(findings):
    freed_by = (findings["asan"] / "console.log").read_text().split("freed by")[1]
    assert " in use_after_free " in freed_by
    assert "many_bugs.c:" in freed_by


def test_an_export_replays_with_an_empty_cache(reprise, fresh_reprise, findings, tmp_path):
    reprise("export", findings["deadlock"], "-o", tmp_path / "bug")
    runs = fresh_reprise("replay", tmp_path / "bug", "--repeat", 100, "--json", expect=77).lines
    assert [run["digest"] for run in runs] == [read_json(findings["deadlock"])["digest"]] * 100


def test_a_moved_folder_replays_and_traces(reprise, copy_of, tmp_path):
    result = reprise("replay", copy_of("child"), "--trace", tmp_path / "trace", expect=77)
    assert "#0 abort_in_child" in result.stdout
    assert "diverged" not in result.stderr
    trace = (tmp_path / "trace").read_text()
    assert "abort_in_child at many_bugs.c:" in trace
    assert "before clone" in trace


def test_run_takes_a_finding_as_its_input(reprise, target, findings):
    [run] = reprise("run", target, findings["segv"], "--json", expect=77).lines
    assert run["digest"] == read_json(findings["segv"])["digest"]


@pytest.mark.parametrize(("text", "code"), [("fine", 0), ("asan", 1)])
def test_a_divergence_names_the_first_difference(reprise, copy_of, text, code):
    finding = copy_of("segv")
    (finding / "input").write_text(text)
    errors = reprise("replay", finding, expect=code).stderr
    assert "diverged" in errors
    assert "first difference: event" in errors
    assert "many_bugs.c:" in errors


def test_minimize_keeps_the_bug_and_not_its_neighbour(reprise, copy_of):
    finding = copy_of("invariant.")
    before = read_json(finding)
    (finding / "input").write_text("invariant" + "x" * 301)
    reprise("minimize", finding)
    assert (finding / "input").read_text() == "invariantx"
    assert read_json(finding)["signature"] == before["signature"]
    assert "diverged" not in reprise("replay", finding, expect=77).stderr


def test_damaged_findings_are_refused(reprise, copy_of, tmp_path):
    assert "nothing" in reprise("replay", tmp_path / "nothing", expect=2).stderr
    assert "not a finding" in reprise("minimize", tmp_path, expect=2).stderr
    finding = copy_of("segv")
    (finding / "snapshot").unlink()
    assert "snapshot: missing" in reprise("replay", finding, expect=2).stderr
    (finding / "record").write_bytes((finding / "record").read_bytes()[:-1])
    assert "truncated" in reprise("export", finding, "-o", tmp_path / "bug", expect=2).stderr
