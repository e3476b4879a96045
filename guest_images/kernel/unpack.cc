#include "guest_images/kernel/unpack.h"

#include <lz4.h>

#include "base/error.h"

namespace reprise {

Bytes unpack_kernel(const fs::path& bzimage) {
  // Fields of the boot protocol's header.
  constexpr size_t kSetupSectors = 0x1f1;
  constexpr size_t kPayloadOffset = 0x248;
  constexpr size_t kPayloadLength = 0x24c;
  constexpr uint32_t kLegacyLz4Magic = 0x184c2102;
  const Bytes file = read_file(bzimage);
  const auto require = [&](bool condition) {
    if (condition) return;
    throw HostError(bzimage.string() + " is not an LZ4-compressed kernel; delete its folder");
  };
  require(file.size() > kPayloadLength + 4);
  const size_t start =
      (file[kSetupSectors] + size_t{1}) * 512 + load<uint32_t>(&file[kPayloadOffset]);
  const size_t end = start + load<uint32_t>(&file[kPayloadLength]);
  require(start + 8 <= end && end <= file.size() &&
          load<uint32_t>(&file[start]) == kLegacyLz4Magic);

  // Blocks, each after its size, and then the size of the whole.
  Bytes kernel(load<uint32_t>(&file[end - 4]));
  size_t done = 0;
  for (size_t at = start + 4; at + 4 < end;) {
    const auto size = load<uint32_t>(&file[at]);
    at += 4;
    require(size <= end - at);
    const int count = LZ4_decompress_safe(
        reinterpret_cast<const char*>(&file[at]), reinterpret_cast<char*>(kernel.data() + done),
        static_cast<int>(size), static_cast<int>(kernel.size() - done));
    require(count > 0);
    done += count;
    at += size;
  }
  require(done == kernel.size());
  return kernel;
}

}  // namespace reprise
