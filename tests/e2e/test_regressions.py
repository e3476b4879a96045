"""A race through a project's life: found in CI, kept, moved by an edit, fixed, and back again."""

import json
from pathlib import Path

SOURCE = Path(__file__).parent / "programs/closed_session.c"
CHECK = "  if (current == NULL) return;\n"
USE = "  current->requests += 1; /* USE */\n"
HEAD = "static void* close_session"
# It moves every address and every line, and those within the racing function too.
UNRELATED = {
    HEAD: "static volatile int calls[4];\n"
    "__attribute__((noinline)) static void note_call(int which) { calls[which % 4] += 1; }\n\n"
    + HEAD,
    CHECK: "  for (int i = 0; i < 3; ++i) note_call(i);\n  calls[3] = calls[2];\n" + CHECK,
}
FIX = {CHECK + USE: "  struct session* own = current;\n  if (own != NULL) own->requests += 1;\n"}


def test_a_kept_race_outlasts_a_rebuild_and_yields_to_the_fix(reprise, tmp_path):
    harness, output = tmp_path / "session", tmp_path / "out"

    def build(*edits: dict):
        text = SOURCE.read_text()
        for edit in edits:
            for old, new in edit.items():
                assert old in text
                text = text.replace(old, new)
        (tmp_path / "session.c").write_text(text)
        reprise("cc", "-O1", "session.c", "-o", harness, cwd=tmp_path)

    def in_ci(*options, expect) -> tuple[dict, dict]:
        """The report, and its one finding."""
        reprise("fuzz", harness, "-o", output, "--ci", *options, expect=expect)
        report = json.loads((output / "report.json").read_bytes())
        [finding] = report["findings"]
        return report, finding

    def regress(*options, expect) -> dict:
        [result] = reprise("regress", "run", harness, "--json", *options, expect=expect).lines
        return result

    build()
    report, race = in_ci("--runs", 5000, "--until-finding", expect=77)
    assert (race["status"], race["needs"]["schedule"], report["run"]["seed"]) == ("new", True, 1)
    assert (output / "report.html").read_text().count("<th class='lane") >= 2
    reprise("regress", "add", output / race["folder"])
    kept = tmp_path / "regressions/session" / race["id"]
    assert sorted(file.name for file in kept.iterdir()) == ["input", "regression.json"]

    build(UNRELATED)
    # The old schedule, as it stands, no longer meets the race.
    reprise("run", harness, output / race["folder"], expect=0)
    assert regress(expect=77)["status"] == "open"
    report, moved = in_ci("--runs", 50, expect=0)
    assert (moved["status"], moved["first_seen"]) == ("open", race["first_seen"])
    assert moved["site"]["line"] == race["site"]["line"] + 5
    assert moved["duplicates"] == [race["id"]]

    build(UNRELATED, FIX)
    result = regress("--mark-fixed", "--runs", 300, expect=0)
    assert result["status"] == "fixed" and result["runs"] > 100
    report, fixed = in_ci("--runs", 50, expect=0)
    assert (fixed["status"], report["counts"]["open"]) == ("fixed", 0)
    assert [run["counts"]["open"] for run in report["earlier_runs"]] == [1, 1]

    build(UNRELATED)
    assert in_ci("--runs", 50, expect=77)[1]["status"] == "regressed"
