"""Unmodified daemons, driven over their own protocols."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

SERVICES = Path(__file__).parent / "services"
FOUND = 77

SHORTEST_MANIFEST = """
[image]
packages = []
files = { "server" = "/usr/local/bin/server" }

[[service]]
command = ["/usr/local/bin/server"]

[input]
protocol = "http"
port = 8080
"""
SERVER_IMAGE = '[image]\nfiles = { "server" = "/server" }\n'


def request(start: str, body: str = "") -> str:
    return f"{start} HTTP/1.1\r\nHost: a\r\nContent-Length: {len(body)}\r\n\r\n{body}"


def make_target(folder: Path, manifest: str, source: str) -> Path:
    (folder / "target.toml").write_text(manifest)
    subprocess.run(["gcc", "-O1", SERVICES / source, "-o", folder / "server"], check=True)
    return folder


def write_inputs(folder: Path, *texts: str) -> list[Path]:
    folder.mkdir(exist_ok=True)
    paths = [folder / f"input{index}" for index in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text.encode())
    return paths


def finding_of(reprise, target: Path, seed: str, folder: Path) -> dict:
    """Stores the finding that `seed` leads to, and checks it against runs without breakpoints."""
    [path] = write_inputs(folder / "only-seed", seed)
    out = folder / "out"
    log = reprise("fuzz", target, "-i", path, "-o", out, "--runs", 1, expect=FOUND).stderr
    # The first run hit every breakpoint on its way, and the store compares it with a second.
    assert "did not repeat" not in log
    assert int(re.findall(r"blocks (\d+)", log)[-1]) > 100
    [stored] = (out / "findings").iterdir()
    finding = json.loads((stored / "finding.json").read_text())
    runs = reprise("replay", stored, "--repeat", 3, "--json", expect=FOUND).lines
    assert [run["digest"] for run in runs] == [finding["digest"]] * 3
    return finding


@pytest.fixture(scope="module")
def locker(tmp_path_factory) -> Path:
    return make_target(tmp_path_factory.mktemp("locker"), SHORTEST_MANIFEST, "locker.c")


def test_the_shortest_manifest_finds_a_crash_that_takes_three_requests(
    reprise, locker, tmp_path, search_seed
):
    starts = ["GET /", "PUT /locker/door", "DELETE /locker", "POST /locker"]
    write_inputs(locker / "seeds", *map(request, starts))
    out = tmp_path / "out"
    reprise(
        "fuzz",
        locker,
        "-o",
        out,
        "--seed",
        search_seed,
        "--runs",
        10_000,
        "--until-finding",
        expect=FOUND,
    )
    [finding] = (out / "findings").iterdir()
    runs = reprise("replay", finding, "--repeat", 20, "--json", expect=FOUND).lines
    assert len({run["digest"] for run in runs}) == 1
    assert runs[0]["verdict"] == "crash"
    assert "> PUT /locker/door" in runs[0]["output"]

    reprise("analyze", out, "--minimize-time", 0, "--repeat", 1, expect=FOUND)
    coverage = json.loads((out / "report.json").read_text())["coverage"]
    assert (coverage["kind"], coverage["files"]) == ("blocks", [])
    assert 0 < coverage["blocks"]["covered"] < coverage["blocks"]["total"]


def test_the_driver_causes_no_finding_of_its_own(reprise, locker, tmp_path):
    script = "reprise conversation 1\n"
    inputs = write_inputs(
        tmp_path / "inputs",
        "",
        "GET /" + "a" * 900_000,
        request("GET /") * 200,
        script + "push 0\n  GET / \nclose 0\n",
        script + "".join(f"push {number}\n  GET / \n" for number in range(8)),
        script + "sleep 600000\n" * 10,
    )
    runs = reprise("run", locker, *inputs, "--json").lines
    assert [run["verdict"] for run in runs] == ["ok"] * len(inputs)


def test_a_wrong_port_names_the_right_one_and_shows_the_output(reprise, tmp_path):
    target = make_target(tmp_path, SHORTEST_MANIFEST.replace("8080", "8081"), "locker.c")
    error = reprise("run", target, target / "target.toml", expect=2).stderr
    assert "nothing answers on tcp port 8081" in error
    assert "listens on tcp port 8080" in error
    assert "locker is up" in error


@pytest.mark.parametrize(
    ("service", "keys"),
    [
        ("unix", 'socket = "/tmp/echo.sock"\ngreeting = true'),
        (None, 'command = ["/server", "stdin"]'),
    ],
    ids=["unix", "stdin"],
)
def test_a_value_from_a_late_reply_feeds_the_next_message(reprise, tmp_path, service, keys):
    manifest = SERVER_IMAGE
    manifest += f'[[service]]\ncommand = ["/server", "{service}"]\n' if service else ""
    manifest += f'[input]\nprotocol = "lines"\ncapture.ticket = ["ticket=", ";"]\n{keys}\n'
    target = make_target(tmp_path, manifest, "echo.c")
    inputs = write_inputs(tmp_path, "ticket\nredeem 1\nquit\nmore\n", "ticket\nredeem {{ticket}}\n")
    wrong, right = reprise("run", target, *inputs, "--json", expect=FOUND).lines
    assert (wrong["verdict"], right["verdict"]) == ("ok", "crash")
    assert "< 250 more" in wrong["output"]


def test_a_command_reads_a_file_and_may_fail(reprise, tmp_path):
    manifest = SERVER_IMAGE + '[input]\ncommand = ["/server", "@@"]\n'
    target = make_target(tmp_path, manifest, "echo.c")
    inputs = write_inputs(tmp_path, "hello\n", "redeem -1\n")
    fails, aborts = reprise("run", target, *inputs, "--json", expect=FOUND).lines
    assert (fails["verdict"], aborts["verdict"]) == ("ok", "crash")
    assert "< 250 hello" in fails["output"]
    assert "exit 3" in fails["output"]


def test_a_service_is_reached_through_tls_with_a_certificate_of_today(reprise, tmp_path):
    make_certificate = "openssl req -x509 -newkey ed25519 -nodes -days 1 -subj /CN=notes"
    files = ["-keyout", "notes.pem", "-out", "notes.pem"]
    subprocess.run([*make_certificate.split(), *files], cwd=tmp_path, check=True)
    (tmp_path / "target.toml").write_text(f"""
        image.files = {{ "notes.pem" = "/etc/notes.pem" }}
        input = {{ protocol = "http", port = 7100, tls_certificate = "notes.pem" }}
        service = [{{ command = ["/server"] }}]
        [[build]]
        output = "/server"
        sources = ["{SERVICES / "sealed_notes.c"}"]
        flags = ["-lssl", "-lcrypto"]
        instrument = false""")
    long = request("GET /" + "a" * 100_000)
    queued = "reprise conversation 1\nsend 0\n  GET /\\r\\n\\r\\n\n"
    queued += "send 1\n  DELETE /\\r\\n\\r\\n\n"
    inputs = write_inputs(tmp_path / "inputs", long, long, queued)
    first, again, second_client = reprise("run", tmp_path, *inputs, "--json", expect=FOUND).lines
    assert (first["verdict"], first["digest"]) == ("ok", again["digest"])
    assert f"200 Got {len(long)}" in first["output"]
    assert second_client["summary"].startswith("abort in serve")


@pytest.fixture(scope="module")
def notes(tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("notes")
    for name in ["notes.py", "notes.yaml"]:
        shutil.copy(SERVICES / name, folder)
    (folder / "target.toml").write_text(
        '[image]\npackages = ["python3"]\nfiles = { "notes.py" = "/notes.py" }\n'
        '[[service]]\ncommand = ["python3", "/notes.py"]\n'
        '[input]\nopenapi = "notes.yaml"\nport = 8000\n'
    )
    return folder


def test_a_python_rest_service_is_held_to_its_description(reprise, notes, tmp_path):
    good = request("POST /notes", '{"text": "a"}')
    inputs = write_inputs(
        tmp_path / "inputs",
        good + request("GET /notes/{{noteId}}") + request("DELETE /notes/1"),
        good + request("DELETE /notes/{{noteId}}"),
        request("POST /notes", '{"text": 1}') + request("GET /notes/{{noteId}}"),
        request("POST /notes", "[]"),
        request("PUT /notes/1"),
    )
    runs = reprise("run", notes, *inputs, "--json", expect=FOUND).lines
    assert [run["verdict"] for run in runs] == ["ok", "logic", "logic", "crash", "ok"]


def test_a_conversation_goes_on_past_a_known_fault(reprise, notes, tmp_path):
    def script(known):
        steps = [request("POST /notes", '{"text": "a"}'), request("DELETE /notes/{{noteId}}")]
        sent = (step.replace("\r", "\\r").replace("\n", "\\n") for step in steps)
        return f"reprise conversation 1\n# known: {known}\n" + "".join(
            f"send 0\n  {one}\n" for one in sent
        )

    scripts = map(script, ["DELETE /notes/{noteId} answered 500", "GET /notes answered 500"])
    inputs = write_inputs(tmp_path / "inputs", *scripts)
    runs = reprise("run", notes, *inputs, "--json", expect=FOUND).lines
    assert [run["verdict"] for run in runs] == ["ok", "logic"]
    assert "known: DELETE" in runs[0]["output"]


@pytest.mark.long
def test_the_whole_contract_is_checked_on_request(reprise, notes, tmp_path):
    strict = notes / "strict.toml"
    strict.write_text((notes / "target.toml").read_text() + "contract = true\n")
    reprise("fuzz", strict, "-o", tmp_path, "--seed", 2, "--runs", 40, expect=FOUND)
    findings = [path.read_text() for path in tmp_path.glob("findings/*/finding.json")]
    assert any("answered 404 with a status that is not declared" in one for one in findings)


@pytest.mark.long
def test_the_search_of_a_rest_service_needs_no_seeds(reprise, notes, tmp_path):
    reprise("fuzz", notes, "-o", tmp_path / "out", "--seed", 1, "--runs", 40, expect=FOUND)
    findings = [
        json.loads(path.read_text()) for path in tmp_path.glob("out/findings/*/finding.json")
    ]
    assert "DELETE /notes/{noteId} answered 500" in json.dumps(findings)


def test_an_exception_that_ends_a_python_daemon_is_a_finding(reprise, notes, tmp_path):
    seed = request("POST /notes", '{"text": "a", "remind": "soon"}')
    finding = finding_of(reprise, notes, seed, tmp_path)
    assert (finding["verdict"], finding["kind"]) == ("crash", "ValueError")
    assert finding["stack"][0]["function"] == "service_actions"


def test_a_panic_in_a_go_daemon_is_a_finding(reprise, tmp_path):
    (tmp_path / "target.toml").write_text(
        f'[image]\ngo = {{ "{SERVICES / "shelf"}" = "/shelf" }}\n'
        '[[service]]\ncommand = ["/shelf"]\n[input]\nprotocol = "lines"\nport = 7000\n'
    )
    finding = finding_of(reprise, tmp_path, "1\n2\n", tmp_path)
    assert (finding["verdict"], finding["kind"]) == ("crash", "go-panic")
    assert finding["stack"][0]["function"] == "main.serve"


def test_a_kernel_module_is_covered_without_changing_its_runs(reprise, tmp_path):
    out = tmp_path / "out"
    reprise("fuzz", "wireguard", "-o", out, "--seed", 1, "--runs", 80)
    lines = (out / "fuzzer_stats").read_text().splitlines()
    stats = {key.strip(): value.strip() for key, value in (line.split(":", 1) for line in lines)}
    # The echo service has a handful of blocks, and the harness is instrumented.
    assert int(stats["blocks_found"]) > int(stats["blocks_from_seeds"]) > 500
    # Each find is run again, by then without the breakpoints that it hit.
    assert stats["stability"] == "100.00%"
