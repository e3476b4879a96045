#include "executor/block_coverage.h"

#include <algorithm>
#include <set>

#include "executor/guest_task.h"

namespace reprise {

std::vector<KernelPointer> BlockCoverage::modules() const {
  return kernel_.list(kernel_.layout().modules, kernel_.layout().module_list);
}

std::string BlockCoverage::module_name(KernelPointer module) const {
  return kernel_.read_string(module + kernel_.layout().module_name, 56);
}

std::vector<std::string> BlockCoverage::loaded_code() const {
  std::set<std::string> names;
  for (const GuestTask& task : GuestTask::scheduled(kernel_)) {
    if (task.tid() != task.pid()) continue;
    for (const MappedFile& file : task.state(0).mappings) names.insert(file.path);
  }
  for (const KernelPointer module : modules()) names.insert(module_name(module));
  return {names.begin(), names.end()};
}

void BlockCoverage::plant(const CodeBlocks& blocks) {
  const bool is_file = blocks.name.starts_with('/');
  const KernelPointer inode = is_file ? kernel_.inode_at(blocks.name) : 0;
  KernelPointer module_text = 0;
  for (const KernelPointer module : modules()) {
    // A module's memory starts with its .text, and its layout with that address.
    if (module_name(module) == blocks.name)
      module_text = kernel_.read(module + kernel_.layout().module_core_layout);
  }

  std::optional<PhysicalAddress> page;
  for (size_t i = 0; i < blocks.offsets.size(); ++i, ++block_count_) {
    const uint16_t within = blocks.offsets[i] % kPageBytes;
    const uint64_t page_offset = blocks.offsets[i] - within;
    if (i == 0 || blocks.offsets[i - 1] < page_offset) {
      page = is_file ? kernel_.file_byte(inode, page_offset)
                     : kernel_.translate(module_text + page_offset);
    }
    const auto original = static_cast<uint8_t>(blocks.first_bytes.at(i));
    if (!page || memory_.read<uint8_t>(*page + within) != original) continue;
    pages_[page->value].push_back({block_count_, within, original});
    memory_.write_through(*page + within, kHaltOpcode);
  }
  memory_.write_through(REPRISE_IN_CONTROL(limits.breakpoints_planted), 1);
}

BlockCoverage::Planted* BlockCoverage::planted_at(std::optional<PhysicalAddress> site) {
  const auto page = site ? pages_.find(site->value & ~(kPageBytes - 1)) : pages_.end();
  if (page == pages_.end()) return nullptr;
  const auto entry = std::ranges::find(page->second, site->value % kPageBytes, &Planted::offset);
  return entry == page->second.end() ? nullptr : &*entry;
}

bool BlockCoverage::retire_at(std::optional<PhysicalAddress> site,
                              std::optional<PhysicalAddress> hit,
                              std::vector<uint32_t>& new_blocks) {
  Planted* planted = planted_at(site);
  if (planted == nullptr || !hit) return false;
  if (!std::exchange(planted->is_retired, true)) {
    memory_.write_through(*site, planted->original);
    new_blocks.push_back(planted->number);
  }
  if (planted->original == kHaltOpcode) return false;
  if (memory_.read<uint8_t>(*hit) == kHaltOpcode)
    memory_.write(*hit, object_bytes(planted->original));
  return true;
}

bool BlockCoverage::retire(const Stop& stop, std::vector<uint32_t>& new_blocks) {
  if (pages_.empty()) return false;
  if (stop.is(REPRISE_STOP_BREAKPOINT)) {
    const GuestTask task(kernel_, stop.report.task);
    const uint64_t address = task.frame().rip;
    const std::optional<PhysicalAddress> hit = task.resident(address);
    // A process that has patched its own code runs a copy of the page, breakpoints and all.
    const bool ours = retire_at(planted_at(hit) ? hit : task.locate_code(address), hit, new_blocks);
    memory_.write(REPRISE_IN_CONTROL(report.code), object_bytes(int32_t{ours}));
    return ours;
  }
  if (stop.kind != Stop::Kind::machine_fault) return false;
  // In ring 0 a `hlt` is simply executed, and comes straight here.
  const uint64_t address = stop.position.rip - 1;
  const std::optional<PhysicalAddress> site = kernel_.translate(address);
  if (!site || memory_.read<uint8_t>(*site) != kHaltOpcode) return false;
  return retire_at(site, site, new_blocks);
}

}  // namespace reprise
