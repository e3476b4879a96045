"""No guest can crash the engine, stall it, make it grow or spoil the runs that follow."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

EMULATED = ("--accel", "emulated")
FOUND = 77
QUICK_VERDICTS = {
    "p": "ok",  # random ports
    "o": "ok",  # a string instruction that overruns the dirty ring
    "m": "ok",  # random MMIO
    "t": "crash",  # a triple fault
    "c": "crash",  # cli; hlt
    "w": "hang",  # a console flood
}
# Hypercalls, shared memory and the monitor's report. Their verdicts are a matter of chance.
WILD = [f"{letter}{seed}" for letter in "hsr" for seed in range(20)]


@pytest.fixture(scope="module")
def guest(compile_harness, tmp_path_factory) -> Path:
    harness = compile_harness(ROOT / "tests/e2e/programs/misbehave.c", f"-I{ROOT}")
    manifest = tmp_path_factory.mktemp("misbehave") / "target.toml"
    manifest.write_text(
        f'[image]\nfiles = {{ "{harness}" = "/target" }}\n[harness]\ncommand = ["/target"]\n'
        "[machine]\nmemory_mib = 128\n[limits]\ntimeout_ms = 100\n"
    )
    return manifest


def files_for(folder: Path, inputs: list[str]) -> list[Path]:
    folder.mkdir(exist_ok=True)
    for text in inputs:
        (folder / text).write_text(text)
    return [folder / text for text in inputs]


def each_before_a_plain_run(inputs) -> list[str]:
    return ["-", *(text for misdeed in inputs for text in (misdeed, "-"))]


def private_mib(pid: int) -> float:
    """Of a process and its children."""
    resident_kib = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return int(resident_kib) / 1024 + sum(map(private_mib, map(int, children)))


def test_misdeeds_end_with_a_verdict_and_leave_no_trace(reprise, guest, tmp_path):
    inputs = each_before_a_plain_run([*QUICK_VERDICTS, *WILD, "fslow"])
    files = files_for(tmp_path, inputs)
    runs = reprise("run", guest, *files, "--json", "--ram-hash", *EMULATED, expect=FOUND).lines
    by_input = dict(zip(inputs, runs, strict=True))
    assert {text: by_input[text]["verdict"] for text in QUICK_VERDICTS} == QUICK_VERDICTS
    assert by_input["fslow"]["verdict"] == "memory", "a fork bomb"
    assert len(by_input["w"]["output"]) == 128 * 1024
    assert len({by_input[text]["digest"] for text in WILD}) > len(WILD) / 2
    assert runs[0]["verdict"] == "ok"
    assert runs[::2] == [runs[0]] * len(runs[::2])


def test_endless_misdeeds_are_cut_off(reprise, guest, tmp_path):
    """Ports without end, a spin with interrupts off, and stops for the host that take no time."""
    files = files_for(tmp_path, each_before_a_plain_run(["pslow", "cslow", "aslow"]))
    result = reprise("run", guest, *files, "--json", *EMULATED, expect=FOUND)
    assert [run["verdict"] for run in result.lines[1::2]] == ["hang"] * 3
    assert result.stderr.count("the watchdog stopped this run") == 2
    assert result.lines[::2] == [result.lines[0]] * 4


def test_bursts_survive_a_guest_that_writes_where_they_are_kept(reprise, guest, tmp_path):
    files = files_for(tmp_path, each_before_a_plain_run("m"))
    runs = reprise("run", guest, *files, "--repeat", 10, "--json", *EMULATED).lines
    assert len({run["digest"] for run in runs[:10] + runs[20:]}) == 1


def test_repeated_misdeeds_cost_no_more_memory(reprise, guest, tmp_path):
    misdeeds = [*QUICK_VERDICTS, *WILD[::4]]
    rounds = 4
    # The flood's output fills the pipe, so the last of them keeps the process there to be measured.
    files = files_for(tmp_path, [*misdeeds * rounds, "w"])
    with reprise.start("run", guest, *files, "--json", *EMULATED, stdout=subprocess.PIPE) as run:
        sizes = []
        for _ in range(rounds):
            assert all("verdict" in json.loads(run.stdout.readline()) for _ in misdeeds)
            sizes.append(private_mib(run.pid))
        run.stdout.read()
    assert run.returncode == FOUND
    assert sizes[-1] - sizes[1] < 8, sizes


def test_the_search_and_triage_take_whatever_the_guest_reports(reprise, guest, tmp_path):
    files_for(tmp_path / "seeds", WILD)
    output = tmp_path / "out"
    options = ("-i", tmp_path / "seeds", "--seed", 1, "--runs", 100, *EMULATED)
    reprise("fuzz", guest, "-o", output, *options, expect=FOUND)
    assert "execs_done        : 100\n" in (output / "fuzzer_stats").read_text()


def test_breakpoints_that_are_hit_again_and_again_go_unnoticed(reprise, tmp_path):
    """In a loop, beside a `hlt` of the program's own, and in copies of a page of its code."""
    program = tmp_path / "program"
    source = ROOT / "tests/e2e/services/breakpoints.c"
    subprocess.run(["clang-19", "-O1", source, "-o", program], check=True)
    (tmp_path / "target.toml").write_text(
        '[image]\nfiles = { "program" = "/program" }\n[input]\ncommand = ["/program"]\n'
    )
    # The copy comes first, while its breakpoints are still there.
    files = files_for(tmp_path / "inputs", ["p", "h", "l", "p2"])
    *rows, total = reprise("corpus", "show", tmp_path, *files, *EMULATED).stdout.strip().split("\n")
    assert sum(" ok " in row for row in rows) == len(files)
    assert int(total.split()[4]) > 10, total
