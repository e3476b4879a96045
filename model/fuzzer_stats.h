#pragma once

#include <map>
#include <string>

#include "base/files.h"

namespace reprise {

/// The `fuzzer_stats` file of an output folder, ours or AFL++'s. A key that it lacks is empty or 0.
class FuzzerStats {
 public:
  explicit FuzzerStats(std::string_view contents);
  /// As it is now. Empty if the folder has none.
  static FuzzerStats in_folder(const fs::path& folder);

  std::string text(const std::string& key) const;
  /// The whole number that the value starts with.
  uint64_t number(const std::string& key) const;
  bool has(const std::string& key) const { return values_.contains(key); }

  void set(const std::string& key, uint64_t value) { values_[key] = std::to_string(value); }
  void set_rate(const std::string& key, double value);
  void erase(const std::string& key) { values_.erase(key); }
  std::string contents() const;

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace reprise
