#pragma once

#include "binary/frame.h"

namespace reprise {

/// The lines of a source file on this host, made printable. Empty if it cannot be read. The name
/// comes from the target, so a file that does not look like source code is never opened.
std::vector<std::string> read_source(const std::string& file);

struct SourceLine {
  uint32_t line = 0;
  std::string text;
};

/// The frame's line, with up to `context` others on each side.
std::vector<SourceLine> source_around(const Frame& frame, uint32_t context);

}  // namespace reprise
