// One entry point for each parser of ours. properties_test.cc gives them seeded mutants, and
// scripts/fuzz-parsers gives them to libFuzzer under sanitizers.
#pragma once

#include "base/files.h"

namespace reprise {

struct ParserEntry {
  std::string_view name;
  /// Parses any bytes and uses the result as Reprise would. It may throw UsageError and nothing
  /// else. Checksums are mended first, so that a mutant gets past them.
  void (*read)(ByteView input);
  /// Inputs that `read` accepts.
  std::vector<Bytes> (*samples)();
};

std::span<const ParserEntry> parser_entries();

/// A file that release 0.1.0 wrote or read.
inline fs::path fixture(const std::string& name) {
  return fs::path(REPRISE_SOURCE_DIR) / "tests/fixtures/0.1.0" / name;
}

/// A snapshot file with these zstd frames, and true sizes and checksums.
Bytes snapshot_of_frames(const std::array<Bytes, 3>& frames);
std::array<Bytes, 3> frames_of_snapshot(ByteView file);
Bytes zstd_frame(ByteView contents);
Bytes zstd_contents(ByteView frame);

}  // namespace reprise
