#pragma once

#include <memory>

#include "agents/driver/link.h"
#include "protocols/input_spec.h"

namespace reprise {

inline constexpr std::string_view kCommandIgnoresInput =
    "the command ended without reading its standard input, and never calls reprise_snapshot; if it "
    "reads a file, add @@ for the name";

/// Starts the program that [input] names. Each function gives null if that fails.
class Command {
 public:
  /// Throws UsageError if the guest has no such program.
  explicit Command(const InputSpec& spec);

  /// With a pipe for its standard input.
  std::unique_ptr<Link> start_on_pipe() const;

  /// With a file that holds `contents` in the place of @@.
  std::unique_ptr<Link> start_on_file(std::string_view contents, uint32_t file_number) const;

  /// Starts it with an empty file for its standard input, and holds it just before the first system
  /// call that could tell. So it can take the file's size or map it, as under AFL++, and still no
  /// run pays for its start. Throws UsageError if it ends before that.
  void start_and_hold();
  bool is_held() const { return held_ != nullptr; }
  /// Fills that file, and lets the program go on.
  std::unique_ptr<Link> release(std::string_view contents);

 private:
  struct Started {
    pid_t child = -1;
    int output = -1;
  };

  Started spawn(const std::string& file, int input, bool traced) const;

  const InputSpec& spec_;
  std::string program_;
  std::unique_ptr<Link> held_;
  pid_t held_child_ = 0;
};

}  // namespace reprise
