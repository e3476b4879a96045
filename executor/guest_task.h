#pragma once

#include "executor/kernel_view.h"
#include "model/outcome.h"

namespace reprise {

/// What it costs to keep.
inline int64_t held_bytes(const MappedFile& file) { return sizeof file + file.path.size(); }

/// One thread of a stopped guest, and its process's memory. Valid until the guest runs again.
class GuestTask {
 public:
  GuestTask(const KernelView& kernel, KernelPointer task) : kernel_(&kernel), task_(task) {}

  /// Those under the schedule, oldest process first.
  static std::vector<GuestTask> scheduled(const KernelView& kernel);

  KernelPointer address() const { return task_; }
  uint32_t tid() const;
  uint32_t pid() const;
  bool blocked() const;
  bool has_memory() const { return mm() != 0; }
  /// Its registers when it last entered the kernel.
  reprise_user_frame frame() const;

  /// Where its page tables lead.
  std::optional<PhysicalAddress> resident(uint64_t address) const;
  /// Where the page cache holds the byte of an executable file that is mapped at `address`.
  std::optional<PhysicalAddress> locate_code(uint64_t address) const;
  /// Stops at the first byte that is not mapped.
  Bytes read(uint64_t address, size_t size) const;

  /// With up to `stack_bytes` of its stack.
  TaskState state(size_t stack_bytes) const;

 private:
  KernelPointer mm() const;
  std::vector<MappedFile> code() const;
  std::vector<KernelPointer> areas() const;
  std::optional<KernelPointer> area_at(uint64_t address) const;
  std::optional<PhysicalAddress> in_file(KernelPointer area, uint64_t address) const;
  Bytes read_stack(uint64_t rsp, size_t size) const;

  const KernelView* kernel_;
  KernelPointer task_;
};

}  // namespace reprise
