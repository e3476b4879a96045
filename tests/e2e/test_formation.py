"""The Formation profile. The reference state store stands in for form-state, which is not ours."""

from pathlib import Path

import pytest
from test_examples import FOUND, HARNESSES

STAND_IN = Path(__file__).parent / "services/form_state.c"
SERVICES = HARNESSES / "control-plane/services"


@pytest.fixture(scope="module")
def folder(compile_harness):
    plumbing = [SERVICES / f"plumbing/{name}.c" for name in ("http", "state_file", "values")]
    libraries = ["-pthread", "-lcjson", "-l:libsecp256k1.a", "-l:libnettle.a"]
    program = compile_harness(STAND_IN, SERVICES / "signatures.c", *plumbing, *libraries)
    return program.rename(program.with_name("form-state")).parent


def test_the_profile_needs_only_the_folder(reprise, folder, tmp_path):
    (tmp_path / "transfer").write_text("transfer alice bob web\ndelete alice web\n")
    (tmp_path / "promote").write_text("grant alice web bob Manager\ngrant bob web bob Owner\n")
    inputs = [tmp_path / "transfer", tmp_path / "promote"]
    fine, broken = reprise("run", f"formation@{folder}", *inputs, "--json", expect=FOUND).lines
    assert fine["verdict"] == "ok"
    assert "transfer-ownership: 200" in fine["output"]
    assert "/delete: 403" in fine["output"]
    assert "no-self-promotion" in broken["summary"]


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("formation", "name its folder, as in formation@FOLDER"),
        ("formation@.", "runs form-state, and the folder `.` has no such program"),
        ("formation@.,ignore=one-owner", "the folder `.` has no such program"),
        (f"{SERVICES.parent}/formation.toml:formation@.", "the folder `.` has no such program"),
        ("jsmn@.", "jsmn takes no @FOLDER"),
    ],
)
def test_a_missing_folder_or_program_is_explained(reprise, tmp_path, target, message):
    assert message in reprise("fuzz", target, "-o", "out", expect=2, cwd=tmp_path).stderr
