"""Switches that name the task to run: among many threads, uninstrumented, and in fibers."""

import json
import subprocess

import pytest
from conftest import ROOT

PROGRAMS = ROOT / "tests/e2e/programs"
LONG = pytest.mark.long
FOUND = 77


@pytest.fixture(scope="module")
def build(reprise, tmp_path_factory):
    def build_(name, compiler, *flags):
        program = tmp_path_factory.mktemp("directed") / name
        arguments = ["-g", "-O1", f"-I{ROOT}", *flags, PROGRAMS / f"{name}.c", "-o", program]
        if compiler == "reprise":
            reprise("cc", *arguments)
        else:
            subprocess.run([compiler, *arguments], check=True)
        return program

    return build_


def find(reprise, folder, *command, seed=1, runs=300):
    limits = ("--runs", runs, "--until-finding", "--seed", seed)
    reprise("test", "-o", folder, *limits, "--", *command, expect=FOUND)
    [finding] = (folder / "findings").iterdir()
    return finding


def facts(finding):
    return json.loads((finding / "finding.json").read_text())


def test_a_retaken_lock_is_found_without_instrumentation(reprise, build, tmp_path):
    finding = find(reprise, tmp_path / "out", build("tickets", "gcc"), "relock")
    reprise("minimize", finding)
    switches = facts(finding)["schedule"]["switches"]
    assert len(switches) <= 2
    assert any("to" in switch and "in clerk at tickets.c" in switch["where"] for switch in switches)
    reprise("export", finding, "-o", tmp_path / "exported")
    replay = reprise("replay", tmp_path / "exported", "--repeat", 10, expect=FOUND)
    assert "10 with the recorded digest" in replay.stderr


def test_fibers_obey_the_plan(reprise, build, tmp_path):
    finding = find(reprise, tmp_path, build("fibers", "gcc"), "order", runs=50)
    timeline = reprise("replay", finding, expect=FOUND).stdout
    assert "SWITCH in work at fibers.c" in timeline
    assert "/task 19]" in timeline


def test_a_data_race_is_one_finding_with_both_stacks(reprise, build, tmp_path):
    program = build("tickets", "reprise", "-fsanitize=thread", "-DCLERKS=2")
    reprise(
        "test", "-o", tmp_path, "--runs", 20, "--seed", 1, "--", program, "unlocked", expect=FOUND
    )
    [finding] = (tmp_path / "findings").iterdir()
    assert facts(finding)["kind"] == "data-race"
    assert {task["stack"][0]["function"] for task in facts(finding)["tasks"]} == {
        "clerk",
        "auditor",
    }


@LONG
@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_a_race_that_a_lock_hides_in_the_plain_order(reprise, build, tmp_path, compiler):
    program = build("tickets", compiler, "-fsanitize=thread", "-DCLERKS=2")
    finding = find(reprise, tmp_path, program, "late-read")
    assert facts(finding)["kind"] == "data-race"
    assert facts(finding)["schedule"] != {"switches": [], "priorities": []}


@LONG
def test_a_streak_of_choices_is_found(reprise, build, tmp_path):
    finding = find(reprise, tmp_path, build("fibers", "gcc"), "streak")
    assert facts(finding)["detail"] == "exit code 6"


@LONG
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_retaken_lock_is_found_for_any_seed(reprise, build, tmp_path, seed):
    finding = find(reprise, tmp_path, build("tickets", "reprise"), "relock", seed=seed)
    if seed == 1:
        replay = reprise("replay", finding, "--repeat", 100, expect=FOUND)
        assert "100 with the recorded digest" in replay.stderr


@LONG
def test_the_twin_that_keeps_its_lock_is_clean(reprise, build, tmp_path):
    program = build("tickets", "reprise", "-DCLERKS=3")
    done = reprise("test", "-o", tmp_path, "--runs", 5000, "--", program, "correct", timeout=900)
    assert "runs 5000 " in done.stderr.replace(",", "")
