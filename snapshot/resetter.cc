#include "snapshot/resetter.h"

#include <fmt/core.h>

#include "base/hash.h"

namespace reprise {
namespace {

constexpr uint64_t kComparisonsPerFault = 24;
/// A set that has shrunk since its early runs never looks stale, so it is also aged out by count.
constexpr uint64_t kOldestHotSetRuns = 2000;
constexpr uint64_t kEarlyRuns = 2;

bool differs(const GuestMemory& memory, PageNumber page) {
  return std::memcmp(memory.page(page), memory.saved_page(page), kPageBytes) != 0;
}

}  // namespace

Resetter::Resetter(const Vm& vm, Vcpu& vcpu, GuestMemory& memory, CpuState cpu)
    : vcpu_(vcpu), memory_(memory), ring_(vm, vcpu.fd(), memory), cpu_(std::move(cpu)) {
  // Vendors differ in how they report unusable segments, so keep the state as this host words it.
  vcpu_.restore(cpu_);
  cpu_ = vcpu_.save();
}

uint32_t Resetter::reset(CpuChanges changes, Omission omission) {
  restore_cpu(changes, omission);
  ring_.collect();
  uint32_t changed = 0;
  if (omission == Omission::one_page) {
    bool skipped = false;
    for (const PageNumber page : memory_.dirty_pages()) {
      if (skipped) changed += memory_.restore_page(page);
      skipped = skipped || differs(memory_, page);
    }
    return changed;
  }
  for (const PageNumber page : memory_.dirty_pages()) changed += memory_.restore_page(page);
  age_hot_set();
  return changed;
}

void Resetter::restore_cpu(CpuChanges changes, Omission omission) {
  if (omission == Omission::nothing || omission == Omission::one_page) {
    return changes == CpuChanges::registers ? vcpu_.restore_registers(cpu_) : vcpu_.restore(cpu_);
  }
  const CpuState left = vcpu_.save();
  CpuState partial = cpu_;
  if (omission == Omission::vector_registers) partial.xsave = left.xsave;
  if (omission == Omission::msrs) partial.msrs = left.msrs;
  if (omission == Omission::one_register) {
    constexpr size_t kRipOffset = size_t{16} * 8;
    store(&partial.regs[kRipOffset], load<uint64_t>(&left.regs[kRipOffset]));
  }
  vcpu_.restore(partial);
}

void Resetter::age_hot_set() {
  const uint64_t hot_pages = memory_.dirty_pages().size();
  if (++runs_since_protect_ == 1) early_pages_ = hot_pages;
  if (runs_since_protect_ == kEarlyRuns) early_pages_ = std::min(hot_pages, 2 * early_pages_);
  late_comparisons_ += hot_pages - early_pages_;
  if (late_comparisons_ < 2 * kComparisonsPerFault * early_pages_ &&
      runs_since_protect_ < kOldestHotSetRuns) {
    return;
  }
  ring_.protect_all();
  memory_.forget_dirty_pages();
  runs_since_protect_ = 0;
  late_comparisons_ = 0;
}

void Resetter::make_room_in_ring() { ring_.protect_all(); }

uint64_t Resetter::ram_hash() {
  ring_.collect();
  uint64_t sum = 0;
  for (const PageNumber page : memory_.dirty_pages()) {
    if (differs(memory_, page)) sum += hash64({memory_.page(page), kPageBytes}, page);
  }
  return sum;
}

std::vector<std::string> Resetter::differences_from_snapshot() {
  std::vector<std::string> found = differences(vcpu_.save(), cpu_);
  for (const PageNumber page : memory_.touched_pages()) {
    if (differs(memory_, page)) found.push_back(fmt::format("page {:#x}", page));
  }
  return found;
}

}  // namespace reprise
