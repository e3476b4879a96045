#pragma once

#include "binary/frame.h"

namespace reprise {

/// What a sanitizer, a language runtime or the kernel printed about a failure.
struct PrintedReport {
  std::string kind;      ///< The same for every run that meets the fault.
  std::string headline;  ///< The line that announces it.
  Stack stack;
};

}  // namespace reprise
