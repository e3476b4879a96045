#include "report/listings.h"

#include <fmt/core.h>

#include "base/hex.h"
#include "report/phrases.h"

namespace reprise {

std::string stack_listing(const Stack& stack) {
  std::string text;
  for (size_t i = 0; i < stack.size(); ++i) {
    text += fmt::format("#{} {} at {}{}\n", i, function_text(stack[i]), frame_place(stack[i]),
                        stack[i].inlined ? " (inlined)" : "");
  }
  return text;
}

std::string function_text(const Frame& frame) {
  return frame.function.empty() ? "?" : frame.function;
}

std::string frame_place(const Frame& frame) {
  return frame.line != 0 ? fmt::format("{}:{}", frame.file, frame.line) : frame.module;
}

std::string source_listing(const ReportedFinding& finding) {
  std::string text;
  for (const SourceLine& line : finding.source) {
    text += fmt::format("{}{:>5}  {}\n", line.line == finding.site.line ? '>' : ' ', line.line,
                        line.text);
  }
  return text;
}

std::string instruction_listing(const ReportedFinding& finding) {
  std::string text;
  for (const ListedInstruction& listed : finding.instructions) {
    text += fmt::format("{} {}  {}\n", listed.at_fault ? '>' : ' ', listed.address, listed.text);
  }
  return text;
}

std::string input_listing(const ReportedFinding& finding) {
  constexpr size_t kRowBytes = 16;
  constexpr size_t kListedBytes = 512;
  const Bytes input = quoted_input(finding);
  const size_t size = std::min(input.size(), kListedBytes);
  std::string text;
  for (size_t row = 0; row < size; row += kRowBytes) {
    std::string digits;
    std::string characters;
    for (const uint8_t byte : ByteView(input).subspan(row, std::min(kRowBytes, size - row))) {
      digits += fmt::format("{:02x} ", byte);
      characters += byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '.';
    }
    text += fmt::format("{:04x}  {:<48} {}\n", row, digits, characters);
  }
  if (finding.input_bytes > size) text += counted(finding.input_bytes - size, "more byte") + "\n";
  return text;
}

Bytes quoted_input(const Examination& finding) { return to_bytes(from_hex(finding.input_hex)); }

}  // namespace reprise
