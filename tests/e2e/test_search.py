"""What the search takes from a real target, and corpora that pass to and from other fuzzers."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
JSMN = ROOT / "harnesses/jsmn"
FOUND = 77

# The keyword is never compared with the input, so only the program's strings can supply it.
HASHED_KEYWORD = r"""
#include <stdint.h>
#include <stdlib.h>

const char* volatile keyword = "xyzzy-plugh";

static uint64_t hash(const void* text) {
  uint64_t sum = 0;
  for (int i = 0; i < 11; ++i) sum = (sum ^ ((const uint8_t*)text)[i]) * 0x100000001b3;
  return sum;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size >= 11 && hash(data) == hash(keyword)) abort();
  return 0;
}
"""


def verdicts_in(output):
    return [json.loads(path.read_text())["verdict"] for path in output.glob("findings/*/finding.json")]


def test_a_custom_mutator_makes_every_input(reprise, compile_harness, tmp_path):
    harness = compile_harness(ROOT / "tests/e2e/programs/sealed.c", "-fsanitize=address")
    (tmp_path / "empty").touch()
    output = tmp_path / "out"
    limits = ["--seed", 1, "--runs", 20_000, "--until-finding"]
    result = reprise("fuzz", harness, "-i", tmp_path / "empty", "-o", output, *limits, expect=FOUND)
    assert verdicts_in(output) == ["crash"]
    [finding] = output.glob("findings/*")
    assert "LLVMFuzzerTestOneInput" in reprise("replay", finding, expect=FOUND).stdout
    assert "custom mutator and crossover" in result.stderr
    # The sanitizer's runtime, which has thousands, must not drown the target's.
    assert int(result.stderr.split(" of its own strings")[0].split()[-1]) < 150


def test_a_keyword_comes_from_the_program(reprise, compile_harness, tmp_path):
    limits = ["--seed", 1, "--runs", 5000, "--until-finding"]
    reprise("fuzz", compile_harness(HASHED_KEYWORD), "-o", tmp_path, *limits, expect=FOUND)
    assert verdicts_in(tmp_path) == ["crash"]


def native(*command, **environment):
    words = [str(word) for word in command]
    done = subprocess.run(
        words, capture_output=True, errors="replace", env={**os.environ, **environment}, timeout=120
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stderr


def contents(folder):
    return {path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_corpora_go_to_and_from_afl_and_libfuzzer_as_they_are(reprise, tmp_path):
    ours, afl, libfuzzer, back = (tmp_path / name for name in ("ours", "afl", "lib", "back"))
    reprise("fuzz", "jsmn", "-o", ours, "--seed", 1, "--runs", 300)
    sent = contents(ours / "queue")

    native("afl-clang-fast", "-fsanitize=fuzzer", JSMN / "harness.c", "-o", tmp_path / "for-afl")
    command = ["afl-fuzz", "-i", ours / "queue", "-o", afl, "-s", 1, "-E", 3000, "-G", 4096]
    quiet = ["NO_UI", "SKIP_CPUFREQ", "NO_AFFINITY", "DISABLE_TRIM", "I_DONT_CARE_ABOUT_MISSING_CRASHES"]
    native(*command, "--", tmp_path / "for-afl", **{f"AFL_{name}": "1" for name in quiet})
    assert contents(afl / "default/queue") > sent - {b""}

    native("clang-19", "-fsanitize=fuzzer", JSMN / "harness.c", "-o", tmp_path / "for-libfuzzer")
    libfuzzer.mkdir()
    limits = ["-seed=1", "-runs=3000", "-max_len=4096"]
    log = native(tmp_path / "for-libfuzzer", *limits, libfuzzer, ours / "queue")
    assert f" {len(sent - {b''})} files found in {ours}/queue" in log

    # AFL++'s whole output folder is given. Its statistics and settings must not become seeds.
    theirs = contents(afl / "default/queue") | contents(libfuzzer)
    expected = theirs | contents(JSMN / "seeds")
    reprise("fuzz", "jsmn", "-i", afl, "-i", libfuzzer, "-o", back, "--runs", len(expected) + 200)
    assert {path.read_bytes() for path in back.glob("queue/*orig:*")} == expected
