#pragma once

#include "autoharness/analysis/parameters.h"
#include "autoharness/harness/code.h"

/// The parts of a harness that make single values.
namespace reprise::source {

/// A stretch of the input, as two expressions.
struct InputPiece {
  std::string data;
  std::string size;
};

/// The rest of the input, or its next line.
InputPiece take_piece(HarnessCode& code, bool is_last);

/// The values worth passing for a number, enum or bool that is no input, the safest first.
Words scalar_values(const Program& program, const facts::Type& type, const std::string& name,
                    uint32_t traits, const std::vector<int64_t>& constants);

/// Fills a plain struct from the input, keeping enums in range and lengths true.
void fill_from_input(HarnessCode& code, const Program& program, const facts::Type& type,
                     const std::string& place);

/// Defines a function of this type that does nothing, and returns its name. Empty if no result of
/// it would be safe. Its result is 0 or, if it `varies`, 1 in some rounds.
std::string define_stub(HarnessCode& code, const facts::Type& function, bool varies);

/// The greatest length that fits an integer type, as text; empty if any input's does.
std::string length_limit(const facts::Type& type);

}  // namespace reprise::source
