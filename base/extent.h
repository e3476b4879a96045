#pragma once

#include <cstddef>

namespace reprise {

/// A stretch of an input.
struct Extent {
  size_t start = 0;
  size_t size = 0;

  size_t end() const { return start + size; }
  bool overlaps(const Extent& other) const { return start < other.end() && other.start < end(); }
};

}  // namespace reprise
