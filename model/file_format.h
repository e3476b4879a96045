#pragma once

#include <string>

#include "base/bytes.h"

namespace reprise {

/// The envelope of a binary file: a magic word, a version and a checksum of the contents.
struct FileFormat {
  std::string_view magic;  ///< Eight bytes.
  uint32_t version = 0;
  std::string_view description;

  Bytes seal(ByteView contents) const;
  /// The contents. Throws UsageError, naming `file`.
  ByteView open(ByteView bytes, const std::string& file) const;
};

}  // namespace reprise
