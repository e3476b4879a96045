#include "model/fuzzer_stats.h"

#include <fmt/core.h>

#include "base/text.h"

namespace reprise {

FuzzerStats::FuzzerStats(std::string_view contents) {
  for (const std::string_view line : split_lines(contents)) {
    if (contains(line, ": "))
      values_[std::string(line.substr(0, line.find_first_of(" :")))] = text_after(line, ": ");
  }
}

FuzzerStats FuzzerStats::in_folder(const fs::path& folder) {
  const fs::path file = folder / "fuzzer_stats";
  return FuzzerStats(fs::exists(file) ? read_text_file(file) : "");
}

std::string FuzzerStats::text(const std::string& key) const {
  return has(key) ? values_.at(key) : "";
}

uint64_t FuzzerStats::number(const std::string& key) const {
  return leading_number(trimmed(text(key)));
}

void FuzzerStats::set_rate(const std::string& key, double value) {
  values_[key] = fmt::format("{:.4f}", value);
}

std::string FuzzerStats::contents() const {
  std::string text;
  for (const auto& [key, value] : values_) text += fmt::format("{:<17} : {}\n", key, value);
  return text;
}

}  // namespace reprise
