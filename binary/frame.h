#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace reprise {

/// A place in a program. What is not known is empty or 0.
struct Frame {
  std::string function;
  std::string file;
  uint32_t line = 0;
  std::string module;    ///< The program or library, by its guest path.
  uint64_t address = 0;  ///< As the module's file has it; without a module, as the process does.
  bool inlined = false;  ///< The next frame has the same address.
  bool never_returns = false;
  uint32_t column = 0;
  uint32_t function_line = 0;  ///< Where the function is declared.
};

/// Innermost first.
using Stack = std::vector<Frame>;

/// Where a stretch of machine code for one source line starts.
struct LineStart {
  uint64_t address = 0;
  uint32_t line = 0;
};

/// "parse.c:12", or "libz.so.1+0x3f0" without line information.
std::string short_location(const Frame& frame);

/// "parse at /src/parse.c:12", with as much as is known.
std::string describe(const Frame& frame);

/// "parse at parse.c:12".
std::string describe_briefly(const Frame& frame);

}  // namespace reprise
