"""The bundled examples: their planted bugs are found, and their fixed twins stay quiet."""

import json
import re
from pathlib import Path

import pytest

HARNESSES = Path(__file__).resolve().parents[2] / "harnesses"
FOUND = 77


def fuzz_until_finding(reprise, target, output, runs, seed):
    reprise(
        "fuzz",
        target,
        "-o",
        output,
        "--seed",
        seed,
        "--runs",
        runs,
        "--until-finding",
        expect=FOUND,
    )
    [finding] = (output / "findings").iterdir()
    return finding, json.loads((finding / "finding.json").read_text())


def assert_replays_exactly(reprise, finding, record):
    runs = reprise("replay", finding, "--repeat", 100, "--json", expect=FOUND).lines
    assert len(runs) == 100
    assert {(run["verdict"], run["digest"]) for run in runs} == {
        (record["verdict"], record["digest"])
    }


def script(*requests):
    return "".join(f"{request}\n" for request in requests)


def test_the_lifecycle_bug_takes_every_one_of_its_requests(reprise, tmp_path):
    verbs = ["create", "start", "pause", "stop", "resume"]
    inputs = []
    for left_out in [None, *verbs]:
        inputs.append(tmp_path / f"without-{left_out}")
        inputs[-1].write_text(script(*(f"alice {verb} web" for verb in verbs if verb != left_out)))
    runs = reprise("run", "ownership", *inputs, "--json", expect=FOUND).lines
    assert [run["verdict"] for run in runs] == ["crash"] + ["ok"] * len(verbs)
    reprise("run", "ownership-fixed", inputs[0])


@pytest.mark.parametrize("target", ["ownership", "ownership-race"])
def test_no_seed_is_a_finding(reprise, target):
    seeds = sorted((HARNESSES / "ownership/seeds").iterdir())
    runs = reprise("run", target, *seeds, "--json").lines
    assert [run["verdict"] for run in runs] == ["ok"] * len(seeds)


def test_fuzzing_finds_the_lifecycle_bug(reprise, tmp_path, search_seed):
    finding, record = fuzz_until_finding(reprise, "ownership", tmp_path, 60_000, search_seed)
    assert record["verdict"] == "crash"
    assert "resume_vm" in json.dumps(record["stack"])
    assert_replays_exactly(reprise, finding, record)


def test_the_transfer_race_is_found_minimised_and_explained(reprise, tmp_path, search_seed):
    finding, record = fuzz_until_finding(reprise, "ownership-race", tmp_path, 60_000, search_seed)
    assert record["verdict"] == "logic"
    reprise("minimize", finding)
    report = reprise("replay", finding, expect=FOUND).stdout.splitlines()
    switches = [line for line in report if "SWITCH" in line]
    assert 1 <= len(switches) <= 3
    # A switch under the lock takes effect where the transfer lets go of it.
    assert any(re.search(r"(SWITCH|gives way) in transfer_vm at ownership.c:", x) for x in report)
    assert any("FAILS in delete_vm at ownership.c:" in line for line in report)


@pytest.mark.parametrize(
    ("target", "verdict"),
    [
        ("race-heartbeat-deadlock", "deadlock"),
        ("race-three-switches", "crash"),
        ("race-write-then-rename", "crash"),
    ],
)
def test_a_race_is_found_and_replays_exactly(reprise, tmp_path, target, verdict, search_seed):
    finding, record = fuzz_until_finding(reprise, target, tmp_path, 20_000, search_seed)
    assert record["verdict"] == verdict
    assert_replays_exactly(reprise, finding, record)


@pytest.mark.parametrize("target", ["ownership-fixed", "race-heartbeat-deadlock-fixed"])
def test_a_fixed_twin_gives_no_finding(reprise, tmp_path, target):
    reprise("fuzz", target, "-o", tmp_path, "--seed", 1, "--runs", 1000)
    assert list(tmp_path.glob("findings/*")) == []


@pytest.mark.parametrize("target", ["jsmn", "nlohmann-json"])
def test_fuzzing_real_json_code_goes_beyond_its_seeds(reprise, tmp_path, target):
    reprise("fuzz", target, "-o", tmp_path, "--seed", 1, "--runs", 3000)
    seeds = list((HARNESSES / "jsmn/seeds").iterdir())
    assert len(list((tmp_path / "queue").iterdir())) > 3 * len(seeds)
