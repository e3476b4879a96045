#include "hypervisor/ram.h"

#include <algorithm>

#include "base/error.h"

namespace reprise {

bool is_zero_page(const uint8_t* page) {
  for (size_t offset = 0; offset < kPageBytes; offset += 32) {
    const uint8_t* at = page + offset;
    if ((load<uint64_t>(at) | load<uint64_t>(at + 8) | load<uint64_t>(at + 16) |
         load<uint64_t>(at + 24)) != 0) {
      return false;
    }
  }
  return true;
}

void RamImage::add(PhysicalAddress address, ByteView bytes) {
  const std::optional<uint64_t> start = ram_offset(address, bytes.size(), ram_bytes);
  REPRISE_ASSERT(start && *start % kPageBytes == 0);
  for (size_t done = 0; done < bytes.size(); done += kPageBytes) {
    const size_t end = contents.size();
    contents.resize(end + kPageBytes);
    std::memcpy(&contents[end], &bytes[done], std::min(kPageBytes, bytes.size() - done));
    if (is_zero_page(&contents[end])) {
      contents.resize(end);
    } else {
      pages.push_back((*start + done) / kPageBytes);
    }
  }
}

}  // namespace reprise
