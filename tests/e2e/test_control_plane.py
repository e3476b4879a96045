"""The control-plane guest, its fuzzers, and the kit that they are written on."""

import json
import re
import tomllib
from pathlib import Path

import pytest

FOUND = 77
ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / "harnesses/control-plane"

# Each fails in the guest with every bug on, under the default schedule and with no fault.
BROKEN_BY = {
    "signature-binds": "swap payload alice stop web",
    "no-self-promotion": "grant bob web bob Owner",
    "lifecycle-order": "stop alice web\nboot alice web",
    "evicts-only-failed": "health 1 down\nhealth 1 down\nhealth 1 up\nhealth 1 down",
    "intact-datagrams": "send east home 5000",
    "peers-converge": "cut east all\njoin red\nwait 10",
}

# The correct services must refuse, or recover from, each of these.
HOSTILE = """
damage bit alice delete web
damage recovery-id alice create db
swap route alice stop web
stop carol web
start carol web
replay 2 same
replay 2 twin
delete bob web
malformed alice stop {"id":
"""
NEW_PATHS = "rebind\nwait 35\ncut east ipv4\nwait 35\nping hub east\nping hub home"


def run_scripts(reprise, target, scripts, folder, expect):
    files = [folder / str(number) for number in range(len(scripts))]
    for file, script in zip(files, scripts, strict=True):
        file.write_text(script)
    return reprise("run", target, *files, "--json", expect=expect).lines


def test_every_fuzzer_is_listed_with_its_component(reprise):
    variants = tomllib.loads((FOLDER / "target.toml").read_text())["variants"]
    listed = [line for line in reprise("targets", "--json").lines if line["name"] in variants]
    assert {line["label"] for line in listed} == {"reference"}
    assert sorted(line["component"] for line in listed) == (
        ["control-plane"] * 2 + ["elastic-scaling"] * 4 + ["formnet"] * 4 + ["vm-management"] * 4
    )


def test_planted_bugs_break_their_invariants(reprise, tmp_path):
    runs = run_scripts(reprise, "control-plane", BROKEN_BY.values(), tmp_path, FOUND)
    assert [run["verdict"] for run in runs] == ["logic"] * len(BROKEN_BY)
    for run, invariant in zip(runs, BROKEN_BY, strict=True):
        assert f": {invariant}: " in run["summary"]


def test_the_correct_services_pass(reprise, tmp_path):
    twenty = (FOLDER / "samples/twenty-requests").read_text()
    scripts = [twenty, HOSTILE, NEW_PATHS, *BROKEN_BY.values()]
    runs = run_scripts(reprise, "control-plane-fixed", scripts, tmp_path, 0)
    statuses = [re.findall(r"POST \S+ (\d+)", run["output"]) for run in runs]
    assert statuses[0] == ["200"] * 20
    assert statuses[1] == ["403", "403", "401", "200", "200", "401", "401", "403", "400"]
    # Through a new mapping in the NAT, and over IPv6.
    assert runs[2]["output"].count("echoed") == 2
    reprise("fuzz", "control-plane-fixed", "-o", tmp_path / "out", "--seed", 1, "--runs", 150)


@pytest.mark.parametrize(
    ("target", "invariant", "needs"),
    [
        ("formnet-discovery", "unique-peers", "schedule"),
        ("scaling-restoration", "restores-whole", "faults"),
    ],
)
def test_the_search_finds_a_bug_from_no_seeds(reprise, tmp_path, target, invariant, needs):
    reprise(
        "fuzz", target, "-o", tmp_path, "--seed", 1, "--runs", 6000, "--until-finding", expect=FOUND
    )
    [record] = tmp_path.glob("findings/*/finding.json")
    finding = json.loads(record.read_text())
    assert finding["detail"].startswith(invariant)
    assert finding[needs] not in ([], {"switches": [], "priorities": []})
    replays = reprise("replay", record.parent, "--repeat", 20, "--json", expect=FOUND).lines
    assert [run["digest"] for run in replays] == [finding["digest"]] * 20


def test_a_user_adds_an_operation_and_an_invariant_as_the_first_release_showed(reprise, tmp_path):
    (tmp_path / "kit").symlink_to(ROOT / "harnesses/kit")
    (tmp_path / "own.cc").write_text("""
        #include "kit.h"
        static int64_t total;
        const kit::Choice kCoins("coin", "1 7 50");
        const kit::Operation kPay("", "pay <coin>", [](const kit::Step& step) {
          total += step.number(0);
          kit::feature(kit::format("%ld", total % 8));
        });
        const kit::Invariant kLucky("", kit::When::at_end, [] {
          KIT_CHECK("never-58", total != 58, "paid");
        });""")
    (tmp_path / "target.toml").write_text("""
        harness.command = ["own"]
        [[build]]
        output = "/bin/own"
        sources = ["kit/kit.cc", "own.cc"]
        flags = ["-std=c++20", "-O0", "-Ikit", "-lcjson",
                 "-fsanitize-coverage-ignorelist=kit/uninstrumented.txt"]""")
    output = tmp_path / "out"
    done = reprise(
        "fuzz", tmp_path, "-o", output, "--seed", 1, "--runs", 3000, "--until-finding", expect=FOUND
    )
    assert "never-58" in done.stdout + done.stderr
    lines = {line for file in output.glob("queue/*") for line in file.read_text().splitlines()}
    assert lines <= {"pay 1", "pay 7", "pay 50"}
