#include "snapshot/increment.h"

namespace reprise {

Increment::Increment(const GuestMemory& memory, CpuState cpu) : cpu_(std::move(cpu)) {
  for (const PageNumber page : memory.dirty_pages()) {
    if (memory.differs_from_saved(page)) pages_.push_back(page);
  }
  contents_.reserve(pages_.size() * kPageBytes);
  for (const PageNumber page : pages_) {
    offsets_[page] = contents_.size();
    contents_.insert(contents_.end(), memory.page(page), memory.page(page) + kPageBytes);
  }
}

}  // namespace reprise
