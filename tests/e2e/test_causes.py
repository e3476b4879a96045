"""One finding for each cause of a broken invariant, and `without`."""

import json

import pytest
from test_control_plane import FOUND

LEDGER = """
#include <reprise/kit.h>
static int64_t cash, books;
static void earn(const kit::Step& step) { cash += step.number(0), books += step.number(0); }
const kit::Operation kSell("", "sell <1..9> &", earn);
const kit::Operation kRent("", "rent <1..9>", earn);
const kit::Operation kBorrow("", "borrow <1..9>", earn);
const kit::Operation kLook("", "look", [](const kit::Step&) { kit::feature(cash ? "some" : ""); });
// Shallow: any use at all.
const kit::Operation kTip("", "tip <1..9>", [](const kit::Step& step) { cash += step.number(0); });
// Needs money, which comes in three ways.
const kit::Operation kRefund("", "refund <1..9>", [](const kit::Step&) { cash += cash > 0; });
const kit::Invariant kBalanced("", kit::When::at_end, [] {
  KIT_CHECK("balanced", cash == books, "the cash is off");
});"""

MANIFEST = """
harness.command = ["ledger"]
[[build]]
output = "/bin/ledger"
sources = ["ledger.cc"]
flags = ["-O0"]
kit = true"""


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ledger")
    (folder / "ledger.cc").write_text(LEDGER)
    (folder / "target.toml").write_text(MANIFEST)
    return folder


def causes_in(output):
    findings = [json.loads(file.read_text()) for file in output.glob("findings/*/finding.json")]
    assert len({finding["signature"] for finding in findings}) == 1
    return sorted(finding["cause"] for finding in findings)


def test_two_bugs_are_two_findings_however_they_are_reached(reprise, ledger, tmp_path):
    for _ in ("start", "resume"):
        reprise("fuzz", ledger, "-o", tmp_path, "--seed", 1, "--runs", 150, expect=None)
        assert causes_in(tmp_path) == ["refund", "tip"]
    lines = [file.read_text().splitlines() for file in tmp_path.glob("findings/*/input")]
    assert sorted(map(len, lines)) == [1, 2]
    reprise("analyze", tmp_path, "--no-coverage", "--repeat", 1, expect=FOUND)
    assert json.loads((tmp_path / "report.json").read_text())["counts"]["open"] == 2


def test_without_drops_an_operation(reprise, ledger, tmp_path):
    reprise(
        "fuzz", f"{ledger},without=tip", "-o", tmp_path, "--seed", 1, "--runs", 150, expect=FOUND
    )
    assert causes_in(tmp_path) == ["refund"]
    done = reprise("fuzz", f"{ledger},without=tap", "-o", tmp_path / "other", expect=2)
    assert "without=tap names no operation" in done.stderr
