#pragma once

#include <map>
#include <string>

#include "base/files.h"

namespace reprise {

/// Answers gdb's vFile requests, by which it reads the guest's programs. It serves the files under
/// one folder, read-only, and no others.
class FileService {
 public:
  explicit FileService(fs::path root) : root_(std::move(root)) {}

  /// `request` is what follows "vFile:". Empty if it is not supported.
  std::string answer(std::string_view request);

 private:
  std::string open(std::string_view arguments);
  std::string read(std::string_view arguments) const;
  std::string status(std::string_view arguments) const;

  fs::path root_;
  std::map<uint64_t, Fd> files_;
};

}  // namespace reprise
