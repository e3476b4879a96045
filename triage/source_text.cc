#include "triage/source_text.h"

#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "base/text.h"

namespace reprise {
namespace {

constexpr uintmax_t kLargestSourceBytes = 16 << 20;

bool looks_like_source(const fs::path& file) {
  return is_any_of(file.extension().native(),
                   {".c", ".cc", ".cpp", ".cxx", ".c++", ".h", ".hh", ".hpp", ".hxx", ".inc",
                    ".inl", ".ipp", ".tcc", ".def", ".l", ".y", ".S", ".rs", ".go"});
}

}  // namespace

std::vector<std::string> read_source(const std::string& file) {
  std::error_code unreadable;
  const fs::path path = fs::canonical(file, unreadable);
  // A relative name, as -ffile-prefix-map leaves, is looked for below the working folder.
  const bool is_found = file.starts_with('/') ||
                        path.native().starts_with((fs::current_path(unreadable) / "").native());
  if (!is_found || !looks_like_source(path) ||
      fs::file_size(path, unreadable) > kLargestSourceBytes) {
    return {};
  }
  std::vector<std::string> lines;
  try {
    const std::string text = read_text_file(path);
    for (const std::string_view line : split_lines(text)) lines.push_back(printable(line));
  } catch (const UsageError& error) {
    log_debug("no source: {}", printable(error.what()));
  }
  return lines;
}

std::vector<SourceLine> source_around(const Frame& frame, uint32_t context) {
  const std::vector<std::string> text = read_source(frame.file);
  std::vector<SourceLine> lines;
  if (frame.line == 0 || frame.line > text.size()) return lines;
  const size_t last = std::min<size_t>(frame.line + context, text.size());
  for (uint32_t line = frame.line - std::min(context, frame.line - 1); line <= last; ++line) {
    lines.push_back({line, text[line - 1]});
  }
  return lines;
}

}  // namespace reprise
