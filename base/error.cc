#include "base/error.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace reprise {

void throw_errno(std::string_view operation) {
  const int code = errno;
  throw HostError(std::string(operation) + ": " + std::strerror(code));
}

void assertion_failed(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "reprise: internal error at %s:%d: %s\n", file, line, condition);
  std::abort();
}

}  // namespace reprise
