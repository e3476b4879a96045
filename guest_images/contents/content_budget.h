#pragma once

#include <cstdint>
#include <string>

namespace reprise {

inline constexpr uint64_t kMaxImageFiles = 1'000'000;

/// Refuses an archive, a folder or a disk as soon as it has listed more than any guest could hold,
/// before those files are read.
class ContentBudget {
 public:
  explicit ContentBudget(std::string source) : source_(std::move(source)) {}

  /// Counts one file. Throws UsageError, naming the source.
  void add(std::string_view path, uint64_t bytes);

 private:
  std::string source_;
  uint64_t files_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace reprise
