#include "executor/kernel_view.h"

#include <algorithm>
#include <filesystem>

#include "executor/guest.h"

namespace reprise {
namespace {

constexpr uint64_t kKernelImageBase = 0xffffffff80000000;
constexpr uint64_t kFrameBits = 0x000ffffffffff000;
constexpr uint64_t kLargePage = 0x80;
constexpr size_t kLongestList = 65536;
constexpr size_t kMostMapleNodes = 4096;
constexpr size_t kDeepestPath = 64;

/// Maple trees and xarrays both tag pointers to their own nodes this way.
bool is_tree_node(uint64_t entry) { return (entry & 3) == 2 && entry > kPageBytes; }

bool is_kernel_object(uint64_t entry) { return entry >> 63 != 0 && entry % 8 == 0; }

}  // namespace

KernelView::KernelView(const GuestMemory& memory)
    : memory_(memory), layout_(memory.read<reprise_kernel_layout>(REPRISE_IN_CONTROL(layout))) {}

std::optional<PhysicalAddress> KernelView::translate(PhysicalAddress tables,
                                                     uint64_t address) const {
  for (unsigned shift = 39;; shift -= 9) {
    const auto entry = memory_.read<uint64_t>(tables + (address >> shift) % 512 * 8);
    if (!(entry & 1)) return std::nullopt;
    tables = {entry & kFrameBits};
    if (shift > 12 && !(entry & kLargePage)) continue;
    const uint64_t within = (uint64_t{1} << shift) - 1;
    const PhysicalAddress physical{(tables.value & ~within) | (address & within)};
    if (memory_.view(physical, 1).empty()) return std::nullopt;
    return physical;
  }
}

std::optional<PhysicalAddress> KernelView::translate(KernelPointer address) const {
  return translate({layout_.init_top_pgt - kKernelImageBase}, address);
}

std::set<PhysicalAddress> KernelView::page_tables(PhysicalAddress tables) const {
  std::vector<PhysicalAddress> level = {{tables.value & kFrameBits}};
  std::set<PhysicalAddress> found(level.begin(), level.end());
  for (int depth = 1; depth < 4; ++depth) {
    for (const PhysicalAddress table : std::exchange(level, {})) {
      for (const uint64_t entry : array_from<uint64_t>(memory_.view(table, kPageBytes))) {
        const PhysicalAddress next{entry & kFrameBits};
        const bool is_table = (entry & (kLargePage | 1)) == 1 && !memory_.view(next, 1).empty();
        if (is_table && found.insert(next).second) level.push_back(next);
      }
    }
  }
  return found;
}

std::string KernelView::read_string(KernelPointer address, size_t most_bytes) const {
  std::string text;
  for (char c = 0; text.size() < most_bytes && (c = read<char>(address + text.size())) != 0;) {
    text += c;
  }
  return text;
}

std::vector<KernelPointer> KernelView::list(KernelPointer head, uint32_t link_offset) const {
  std::vector<KernelPointer> entries;
  for (KernelPointer link = read(head); link != head && link != 0 && entries.size() < kLongestList;
       link = read(link)) {
    entries.push_back(link - link_offset);
  }
  return entries;
}

/// A node is its parent, then pivots, then one more slot than pivots. Slot i ends at pivot i.
void KernelView::collect_maple(uint64_t entry, uint64_t last_index, size_t& budget,
                               std::vector<KernelPointer>& values) const {
  constexpr uint64_t kLeaf = 1;
  constexpr uint64_t kRangeWithGaps = 3;
  const uint64_t type = entry >> 3 & 15;
  const KernelPointer node = entry & ~uint64_t{0xff};
  const uint32_t slots =
      type == kRangeWithGaps ? layout_.maple_arange_64_slot : layout_.maple_range_64_slot;
  const uint32_t pivots = std::min(slots / 8 - 1, 15U);
  for (uint64_t i = 0; i <= pivots && budget > 0; ++i) {
    uint64_t pivot = i < pivots ? read(node + 8 + i * 8) : last_index;
    if (pivot == 0 && i > 0) pivot = last_index;
    const uint64_t slot = read(node + slots + i * 8);
    if (type == kLeaf && is_kernel_object(slot)) values.push_back(slot);
    if (type != kLeaf && slot >> 63 != 0) collect_maple(slot, pivot, --budget, values);
    if (pivot >= last_index) return;
  }
}

std::vector<KernelPointer> KernelView::maple_values(KernelPointer tree) const {
  std::vector<KernelPointer> values;
  size_t budget = kMostMapleNodes;
  const uint64_t root = read(tree + layout_.maple_tree_ma_root);
  if (is_tree_node(root)) collect_maple(root, UINT64_MAX, budget, values);
  return values;
}

std::string KernelView::name_of(KernelPointer entry) const {
  return read_string(read(entry + layout_.dentry_d_name + layout_.qstr_name), 255);
}

/// The root file system lives in memory, so every file in it has a directory entry.
KernelPointer KernelView::inode_at(const std::string& path) const {
  KernelPointer entry = read(read(layout_.init_task + layout_.task_struct_fs) +
                             layout_.fs_struct_root + layout_.path_dentry);
  for (const std::filesystem::path& name : std::filesystem::path(path).relative_path()) {
    const std::vector<KernelPointer> children =
        list(entry + layout_.dentry_d_subdirs, layout_.dentry_d_child);
    const auto child =
        std::ranges::find(children, name.native(), [&](KernelPointer c) { return name_of(c); });
    if (child == children.end()) return 0;
    entry = *child;
  }
  return read(entry + layout_.dentry_d_inode);
}

std::string KernelView::path_of(KernelPointer file) const {
  std::string path;
  KernelPointer entry = read(file + layout_.file_f_path + layout_.path_dentry);
  for (size_t depth = 0; depth < kDeepestPath; ++depth) {
    const KernelPointer parent = read(entry + layout_.dentry_d_parent);
    if (parent == entry || parent == 0) break;
    path.insert(0, "/" + name_of(entry));
    entry = parent;
  }
  return path;
}

std::optional<PhysicalAddress> KernelView::file_byte(KernelPointer inode, uint64_t offset) const {
  constexpr uint64_t kStructPageBytes = 64;
  uint64_t index = offset / kPageBytes;
  uint64_t entry = read(read(inode + layout_.inode_i_mapping) + layout_.address_space_i_pages +
                        layout_.xarray_xa_head);
  for (int depth = 0; depth < 11 && is_tree_node(entry); ++depth) {
    const KernelPointer node = entry - 2;
    const unsigned shift = read<uint8_t>(node) % 64;
    if (index >> shift >= 64) return std::nullopt;
    entry = read(node + layout_.xa_node_slots + (index >> shift) * 8);
    index &= (uint64_t{1} << shift) - 1;
  }
  if (index != 0 || !is_kernel_object(entry)) return std::nullopt;
  const uint64_t frame = (entry - read(layout_.vmemmap_base)) / kStructPageBytes;
  const PhysicalAddress physical{frame * kPageBytes + offset % kPageBytes};
  if (memory_.view(physical, 1).empty()) return std::nullopt;
  return physical;
}

}  // namespace reprise
