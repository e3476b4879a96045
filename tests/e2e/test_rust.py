"""`reprise cargo build`, the Rust harness API, and a service on tokio."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from test_examples import FOUND, HARNESSES, assert_replays_exactly

CRATES = Path(__file__).parent / "rust"


@pytest.fixture(scope="module")
def build(reprise):
    def build_(crate, *arguments):
        folder = reprise.cache / "cargo-tests"
        arguments = ["--locked", "--target-dir", folder, *arguments]
        return reprise("cargo", "build", *arguments, cwd=CRATES / crate, timeout=900)

    return build_


@pytest.fixture(scope="module")
def behaviours(build):
    return Path(build("behaviours").stdout.strip())


@pytest.fixture(scope="module")
def fuzz_targets(build):
    return {Path(path).name: path for path in build("parser/fuzz").stdout.splitlines()}


def files_of(folder, texts):
    paths = [folder / f"input-{number}" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    return paths


def first_finding(reprise, target, output, runs, *more):
    options = ["-o", output, "--seed", 1, "--runs", runs, "--until-finding", *more]
    reprise("fuzz", target, *options, expect=FOUND, timeout=900)
    [finding] = (output / "findings").iterdir()
    return finding, json.loads((finding / "finding.json").read_text())


def line_with(text, source=CRATES / "behaviours/src/main.rs"):
    [number] = [n for n, line in enumerate(source.read_text().splitlines(), 1) if text in line]
    return f"{source.name}:{number}"


def test_each_failure_is_named_by_its_place_in_the_programs_own_code(reprise, behaviours, tmp_path):
    first = f"rust-panic in behaviours::look_up at {line_with('The first way')}"
    check = "invariant in behaviours::keep_invariants at"
    expected = {
        "index 5": f"{first}: index out of bounds",
        "catch 5": first,
        "thread 5": first,
        "silence\nindex 5": first,
        "index 15": f"rust-panic in behaviours::look_up at {line_with('The second.')}",
        "subtract 6": f"rust-panic in behaviours::act at {line_with('5 - number')}",
        "recurse": "stack-overflow in behaviours::descend",
        "check 1": f"{check} {line_with('number != 1')}: 1 is 100% wrong",
        "check 2": f"{check} {line_with('number != 2')}: number != 2",
    }
    result = reprise("run", behaviours, *files_of(tmp_path, expected), expect=FOUND)
    kinds = ("rust-panic", "stack-overflow", "invariant", "abort", "segmentation-fault")
    summaries = [line for line in result.stdout.splitlines() if line.startswith(kinds)]
    for summary, start in zip(summaries, expected.values(), strict=True):
        assert summary.startswith(start)


def test_a_harness_waits_ends_its_run_and_runs_out_of_time(reprise, behaviours, tmp_path):
    inputs = files_of(tmp_path, ["index 1\nwait", "done\nindex 5", "", "spin"])
    runs = reprise("run", behaviours, *inputs, "--json", expect=FOUND).lines
    assert [run["verdict"] for run in runs] == ["ok", "ok", "ok", "hang"]
    assert runs[0]["output"] == "2\nwoke: true\n"


def test_a_feature_is_coverage(reprise, behaviours, tmp_path):
    inputs = files_of(tmp_path, ["feature 1", "feature 2", "nothing 1", "nothing 2"])
    digests = [run["digest"] for run in reprise("run", behaviours, *inputs, "--json").lines]
    assert digests[0] != digests[1]
    assert digests[2] == digests[3]


def test_the_crate_needs_no_runtime_in_an_ordinary_build(reprise):
    folder = reprise.cache / "cargo-tests"
    command = ["cargo", "run", "--quiet", "--locked", "--target-dir", folder]
    done = subprocess.run(
        command, cwd=CRATES / "behaviours", input="index 1\ncheck 2", capture_output=True, text=True
    )
    assert done.returncode != 0
    assert (done.stdout, done.stderr) == ("2\n", "invariant broken: number != 2\n")


def test_threads_are_interleaved_between_uncontended_locks(reprise, behaviours, tmp_path):
    shutil.copy(behaviours, tmp_path)
    (tmp_path / "target.toml").write_text("""
        image.files = { behaviours = "/bin/behaviours" }
        harness.command = ["/bin/behaviours", "--race"]""")
    reprise("run", tmp_path, tmp_path / "target.toml")
    _, record = first_finding(reprise, tmp_path, tmp_path / "out", 3000)
    assert "an update was lost" in record["summary"]

    reprise("analyze", tmp_path / "out", "--minimize-time", 0, "--repeat", 1, expect=FOUND)
    coverage = json.loads((tmp_path / "out/report.json").read_text())["coverage"]
    assert [Path(file["path"]).name for file in coverage["files"]] == ["main.rs"]
    assert 0 < coverage["lines"]["covered"] < coverage["lines"]["total"]


def test_a_cargo_fuzz_target_runs_unchanged(reprise, fuzz_targets, tmp_path):
    _, record = first_finding(reprise, fuzz_targets["record"], tmp_path, 20_000)
    place = line_with("usize::from(length)", CRATES / "parser/src/lib.rs")
    assert record["summary"].startswith(f"rust-panic in parser::payload at {place}")


def test_a_cargo_fuzz_target_runs_files_outside_a_guest(fuzz_targets, tmp_path):
    good, bad = files_of(tmp_path, ["ok", "no"])
    done = subprocess.run([fuzz_targets["typed"], good], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "set up\n")
    assert subprocess.run([fuzz_targets["typed"], bad], capture_output=True).returncode != 0


def test_a_crate_is_built_again_only_when_its_instrumentation_changes(build, fuzz_targets):
    assert "Compiling" not in build("parser/fuzz").stderr
    assert "Compiling arbitrary" in build("parser/fuzz", "--instrument", "parser").stderr
    again = build("parser/fuzz", "--instrument", "parser,libfuzzer-sys").stderr
    assert "Compiling libfuzzer-sys" in again
    assert "Compiling arbitrary" not in again


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["run"], 2, "has `build` and `test --no-run`"),
        (["build", "--target", "wasm32-wasip1"], 2, "leave --target out"),
        (["build", "--instrument"], 2, "--instrument needs a value"),
        (["build", "--manifest-path", "absent/Cargo.toml"], 1, "does not exist"),
    ],
)
def test_a_mistaken_command_says_why(reprise, tmp_path, arguments, code, message):
    assert message in reprise("cargo", *arguments, expect=code, cwd=tmp_path).stderr


@pytest.fixture(scope="module")
def two_clients(tmp_path_factory):
    """A seed that spares the search its longest part. Only a schedule can make it fail."""
    steps = [("send 0", "create"), ("send 1", "create"), ("push 0", "start"), ("send 1", "delete")]
    script = "reprise conversation 1\n"
    for step, name in steps:
        request = (HARNESSES / "tokio/seeds" / name).read_text().replace("\n", r"\r\n")
        script += f"{step}\n  {request}\n"
    return files_of(tmp_path_factory.mktemp("seed"), [script])[0]


@pytest.mark.long
def test_a_race_between_tokios_workers_is_found_and_replays(reprise, two_clients, tmp_path):
    reprise("run", "tokio-race", two_clients, timeout=1800)
    finding, record = first_finding(reprise, "tokio-race", tmp_path, 10_000, "-i", two_clients)
    place = line_with(".expect(", HARNESSES / "tokio/src/main.rs")
    assert record["summary"].startswith(f"rust-panic in vm_registry::start::{{closure}} at {place}")
    assert_replays_exactly(reprise, finding, record)


def test_the_fixed_service_is_clean_and_its_dependencies_have_no_hooks(
    reprise, two_clients, tmp_path
):
    options = ["-o", tmp_path, "--seed", 1, "--runs", 300, "-i", two_clients]
    reprise("fuzz", "tokio-race-fixed", *options, timeout=1800)
    assert list(tmp_path.glob("findings/*")) == []
    lines = (tmp_path / "fuzzer_stats").read_text().splitlines()
    [edges] = [int(line.split(":")[1]) for line in lines if line.startswith("edges_found")]
    # With the hooks in the generic code of tokio, hyper and axum, one request covers over 1,000.
    assert 50 < edges < 500
