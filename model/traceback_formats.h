// How the runtimes of languages print a failure. Each reader takes all lines of the output and the
// index of one, and gives the traceback that this line is the mark of.
#pragma once

#include <span>

#include "model/tracebacks.h"

namespace reprise {

using TracebackReader = std::optional<Traceback> (*)(std::span<const std::string_view> lines,
                                                     size_t at);

struct RustPanic {
  std::string_view message;
  std::string_view place;  ///< "FILE:LINE:COLUMN".
  SourceFrame frame;
};

std::optional<RustPanic> read_rust_panic(std::span<const std::string_view> lines, size_t at);

/// A goroutine's frames, which start at line `at`.
std::vector<SourceFrame> read_go_frames(std::span<const std::string_view> lines, size_t at);

/// For Go, Rust, Python, JavaScript, the JVM, .NET, Ruby, PHP, Lua and Perl.
std::span<const TracebackReader> traceback_readers();

}  // namespace reprise
