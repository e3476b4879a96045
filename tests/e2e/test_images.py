"""From sources, libraries and packages to a guest that runs."""

import subprocess

LIBRARY = """
#include <climits>
#include <cstdint>
#include <string>
int check(const std::string& word) {
  if (word == "heap") { volatile char* block = new char[4]; return block[word.size()]; }
  if (word == "overflow") return INT_MAX + static_cast<int>(word.size());
  return 0;
}
"""

HARNESS = """
#include <fuzzer/FuzzedDataProvider.h>
#ifndef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#error
#endif
int check(const std::string& word);
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  check(FuzzedDataProvider(data, size).ConsumeRemainingBytesAsString());
  return 0;
}
"""

PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(sample CXX)
add_compile_options(-O1 -Werror -fsanitize=address,undefined,fuzzer-no-link)
add_link_options(-fsanitize=address,undefined)
add_library(words SHARED words.cc)
add_executable(harness harness.cc)
target_link_libraries(harness words -fsanitize=fuzzer)
"""


def test_cmake_project_with_a_shared_library_and_sanitizers(reprise, tmp_path):
    for name, text in {
        "words.cc": LIBRARY,
        "harness.cc": HARNESS,
        "CMakeLists.txt": PROJECT,
    }.items():
        (tmp_path / name).write_text(text)
    compiler = f"-DCMAKE_CXX_COMPILER={reprise.program};c++"
    subprocess.run(["cmake", "-GNinja", compiler, "-Bout"], cwd=tmp_path, check=True)
    subprocess.run(["ninja", "-Cout"], cwd=tmp_path, check=True)
    words = ["fine", "heap", "overflow"]
    for word in words:
        (tmp_path / word).write_text(word)

    fine, heap, overflow = reprise(
        "run", "out/harness", *words, "--json", cwd=tmp_path, expect=77
    ).lines
    assert [run["verdict"] for run in (fine, heap, overflow)] == ["ok", "crash", "crash"]
    assert "heap-buffer-overflow" in heap["output"]
    assert "words.cc:7" in overflow["output"]
    assert "signed integer overflow" in overflow["output"]


def test_packages_on_a_root_tarball(reprise, tmp_path):
    (tmp_path / "root/srv").mkdir(parents=True)
    (tmp_path / "root/srv/shout.awk").write_text("{ print toupper($0); fflush() }")
    subprocess.run(["tar", "-czf", "root.tar.gz", "-C", "root", "."], cwd=tmp_path, check=True)
    (tmp_path / "harness.c").write_text("""
        #include <stdio.h>
        int LLVMFuzzerTestOneInput(const char* data, size_t size) {
          FILE* awk = popen("awk -f /srv/shout.awk", "w");
          fwrite(data, 1, size, awk);
          return pclose(awk);
        }""")
    # awk exists only as a link that mawk's maintainer script would make.
    (tmp_path / "target.toml").write_text("""
        image = { root = "root.tar.gz", packages = ["mawk", "dash"] }
        build = [{ output = "/bin/harness", sources = ["harness.c"] }]
        harness.command = ["harness"]""")
    (tmp_path / "input").write_text("quiet\n")
    (run,) = reprise("run", tmp_path, tmp_path / "input", "--json").lines
    assert run["output"] == "QUIET\n"


def test_unknown_package_is_named(reprise, tmp_path):
    (tmp_path / "target.toml").write_text("""
        image.packages = ["no-such-package"]
        harness.command = ["harness"]""")
    result = reprise("run", tmp_path, tmp_path / "target.toml", expect=2)
    assert "apt knows no package `no-such-package`" in result.stderr


def test_targets_lists_bundled_names(reprise):
    assert {"name": "jsmn", "component": "jsmn", "label": "real"} in reprise(
        "targets", "--json"
    ).lines
