#include "guest_images/contents/content_budget.h"

#include <climits>

#include "base/error.h"
#include "base/log.h"

namespace reprise {

void ContentBudget::add(std::string_view path, uint64_t bytes) {
  // An initramfs gives a file's size in 32 bits, and the largest guest unpacks less than that.
  constexpr uint64_t kMaxBytes = UINT32_MAX;
  if (path.size() >= PATH_MAX) {
    throw UsageError(fmt::format("{} has a path of {} bytes, and Linux takes {} at most", source_,
                                 path.size(), PATH_MAX - 1));
  }
  if (bytes > kMaxBytes - bytes_ || ++files_ > kMaxImageFiles) {
    throw UsageError(fmt::format(
        "{} passes the limit of 4 GiB and {} files for an image at {}; leave some files out",
        source_, kMaxImageFiles, printable(path)));
  }
  bytes_ += bytes;
}

}  // namespace reprise
