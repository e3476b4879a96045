#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace reprise {

/// The basic blocks of one uninstrumented file.
struct CodeBlocks {
  /// The guest path of a program or library, or the name of a kernel module.
  std::string name;
  /// In the file, or in the module's .text.
  std::vector<uint32_t> offsets;
  /// The byte at each offset. A block where the guest has another is left alone.
  std::string first_bytes;
  bool runs_by_itself = false;  ///< It is a program or a module, and no library.
};

}  // namespace reprise
