"""The fuzz and corpus commands, on a real guest."""

import signal
import subprocess
import time
from pathlib import Path

import pytest

FOUND = 77
JSON_SEEDS = Path(__file__).resolve().parents[2] / "harnesses/jsmn/seeds"

PUZZLE = r"""
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

volatile int forever = 1;

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 4 && memcmp(data, "spin", 4) == 0) {
    while (forever) continue;
  }
  if (size < 28) return 0;
  uint64_t constant;
  uint32_t stored, sum = 0;
  memcpy(&constant, data, 8);
  memcpy(&stored, data + 24, 4);
  if (constant != 0x1badc0de5eedf00d || memcmp(data + 8, "open sesame, now", 16) != 0) return 0;
  for (size_t i = 0; i < 24; ++i) sum = sum * 31 + data[i];
  if (sum == stored) abort();
  return 0;
}
"""


def statistics(folder):
    lines = (folder / "fuzzer_stats").read_text().splitlines()
    return {key.strip(): value.strip() for key, value in (line.split(":", 1) for line in lines)}


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def edges_reached(reprise, *inputs):
    return int(reprise("corpus", "show", "jsmn", *inputs).stdout.split()[-2])


@pytest.fixture(scope="module")
def campaign(reprise, tmp_path_factory):
    folder = tmp_path_factory.mktemp("campaign")
    reprise("fuzz", "jsmn", "-o", folder, "--seed", 7, "--runs", 2000)
    return folder


def test_the_same_seed_gives_the_same_corpus_and_resumes(reprise, campaign, tmp_path):
    reprise("fuzz", "jsmn", "-o", tmp_path, "--seed", 7, "--runs", 2000)
    queue = files_in(tmp_path / "queue")
    assert queue == files_in(campaign / "queue")

    reprise("fuzz", "jsmn", "-o", tmp_path, "--seed", 7, "--runs", 1500, "-j", 2)
    resumed = statistics(tmp_path)
    assert resumed["execs_done"] == "3500"
    assert int(resumed["edges_found"]) >= int(statistics(campaign)["edges_found"])
    assert queue.keys() < files_in(tmp_path / "queue").keys()
    assert int(resumed["corpus_count"]) == len(files_in(tmp_path / "queue"))


def test_coverage_grows_and_a_minimised_corpus_keeps_it(reprise, campaign, tmp_path):
    found = int(statistics(campaign)["edges_found"])
    assert found > edges_reached(reprise, JSON_SEEDS)
    reprise("corpus", "minimize", "jsmn", campaign, "-o", tmp_path)
    kept = files_in(tmp_path)
    assert len(kept) < len(files_in(campaign / "queue"))
    assert edges_reached(reprise, tmp_path) == found
    reprise("corpus", "merge", "jsmn", campaign, "-o", tmp_path)
    assert files_in(tmp_path) == kept


def test_a_constant_a_string_a_checksum_and_a_hang_fall_from_no_seeds(
    reprise, compile_harness, tmp_path
):
    harness = compile_harness(PUZZLE)
    (tmp_path / "target.toml").write_text(
        f'[limits]\ntimeout_ms = 5\n\n[harness]\ncommand = ["/puzzle"]\n\n'
        f'[image]\nfiles = {{ "{harness}" = "/puzzle" }}\n'
    )
    output = tmp_path / "out"
    reprise("fuzz", tmp_path, "-o", output, "--seed", 1, "--runs", 1000, expect=FOUND)
    counts = statistics(output)
    assert (counts["saved_crashes"], counts["saved_hangs"]) == ("1", "1")
    assert len(list((output / "findings").iterdir())) == 2
    reprise("fuzz", tmp_path, "-o", output, "--runs", 0, expect=FOUND)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_cleanly_and_a_second_run_is_refused(reprise, tmp_path, stop):
    process = reprise.start("fuzz", "jsmn", "-o", tmp_path, stderr=subprocess.DEVNULL)
    try:
        while not list(tmp_path.glob("queue/*op:*")):
            assert process.poll() is None
            time.sleep(0.1)
        assert "in use" in reprise("fuzz", "jsmn", "-o", tmp_path, expect=2).stderr
        process.send_signal(stop)
        assert process.wait(timeout=30) == 0
    finally:
        process.kill()
    assert int(statistics(tmp_path)["execs_done"]) > 0


def test_bad_files_are_named(reprise, tmp_path):
    dictionary = tmp_path / "words.dict"
    dictionary.write_text('"good"\nbad\n')
    output = tmp_path / "out"
    assert (
        "words.dict:2" in reprise("fuzz", "jsmn", "-o", output, "-x", dictionary, expect=2).stderr
    )
    assert "nowhere" in reprise("fuzz", "jsmn", "-o", output, "-i", "nowhere", expect=2).stderr
    assert "words.dict" in reprise("fuzz", "jsmn", "-o", dictionary, expect=2).stderr
