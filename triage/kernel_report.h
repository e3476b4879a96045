#pragma once

#include "triage/printed_report.h"

namespace reprise {

/// The oops or panic that ends `output`, with the kernel's own trace less the functions that
/// report.
PrintedReport parse_kernel_report(std::string_view output);

}  // namespace reprise
