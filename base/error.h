#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace reprise {

/// The engine or the host failed (exit code 1). The message names the operation.
class HostError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Bad usage or a bad file (exit code 2). The message names the file, the cause and the remedy.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws a HostError that reads "OPERATION: strerror(errno)".
[[noreturn]] void throw_errno(std::string_view operation);

[[noreturn]] void assertion_failed(const char* condition, const char* file, int line);

}  // namespace reprise

/// For our own invariants, in every build. No guest and no file may be able to trip one.
#define REPRISE_ASSERT(condition) \
  ((condition) ? void(0) : ::reprise::assertion_failed(#condition, __FILE_NAME__, __LINE__))
