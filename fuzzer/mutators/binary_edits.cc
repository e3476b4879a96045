#include <bit>

#include "fuzzer/mutators/edits.h"
#include "fuzzer/mutators/operands.h"

namespace reprise {

size_t Workpiece::offset(size_t width) const {
  const size_t last = data.size() - width;
  if (!rng.one_in(4)) return rng.between(0, last);
  const size_t low = std::min(focus - std::min<size_t>(focus, 4), last);
  return rng.between(low, std::min(low + 16, last));
}

size_t Workpiece::gap() const { return rng.one_in(4) ? data.size() : offset(0); }

size_t Workpiece::length(size_t most) const {
  constexpr size_t kScales[] = {1, 2, 4, 4, 8, 8, 16, 32, 128, SIZE_MAX};
  return most == 0 ? 0 : rng.between(1, std::min(most, rng.pick(kScales)));
}

Extent Workpiece::block_of(ByteView bytes) const {
  const size_t size = length(bytes.size());
  return {rng.between(0, bytes.size() - size), size};
}

namespace {

/// One that fits in the data, which must not be empty.
IntegerLayout random_layout(const Workpiece& work) {
  constexpr size_t kWidths[] = {1, 1, 1, 2, 2, 4, 4, 8};
  return {std::min(work.rng.pick(kWidths), std::bit_floor(work.data.size())), work.rng.one_in(2)};
}

/// Applies `change` to an integer somewhere. It gets the old value and the bytes that follow it.
template <typename Change>
bool change_integer(const Workpiece& work, Change change) {
  if (work.data.empty()) return false;
  const IntegerLayout layout = random_layout(work);
  const size_t at = work.offset(layout.width);
  const size_t following = work.data.size() - at - layout.width;
  layout.write(&work.data[at], change(layout.read(&work.data[at]), following));
  return true;
}

uint8_t likely_byte(const Workpiece& work) {
  switch (work.rng.below(4)) {
    case 0:
      return work.rng.between(' ', '~');
    case 1:
      return work.rng.below(256);
    default:
      return work.tokens.pick_byte(work.rng);
  }
}

bool flip_bit(const Workpiece& work) {
  if (work.data.empty()) return false;
  const size_t at = work.offset();
  work.data[at] ^= 1 << work.rng.below(8);
  return true;
}

bool set_byte(const Workpiece& work) {
  if (work.data.empty()) return false;
  const size_t at = work.offset();
  work.data[at] = likely_byte(work);
  return true;
}

bool nudge_integer(const Workpiece& work) {
  return change_integer(work, [&](uint64_t value, size_t) {
    const uint64_t step = work.length(35);
    return work.rng.one_in(2) ? value + step : value - step;
  });
}

bool set_boundary_integer(const Workpiece& work) {
  return change_integer(work, [&](uint64_t, size_t) { return work.rng.pick(kBoundaryValues); });
}

bool set_small_integer(const Workpiece& work) {
  return change_integer(work, [&](uint64_t, size_t) { return work.length(64) - 1; });
}

bool set_length_field(const Workpiece& work) {
  return change_integer(work, [&](uint64_t, size_t following) {
    if (work.rng.one_in(4)) return work.data.size();
    return work.rng.one_in(2) ? following : following + work.rng.below(9) - 6;
  });
}

/// Turns a comparison whose operand is a field plus a constant, or a field XOR a constant.
bool shift_by_difference(const Workpiece& work) {
  if (work.comparisons.empty()) return false;
  const Operands operands(work.rng.pick(work.comparisons));
  const uint64_t left = operands.left.integer;
  const uint64_t right = operands.right.integer;
  return change_integer(work, [&](uint64_t value, size_t) {
    return work.rng.one_in(2) ? value + left - right : value ^ left ^ right;
  });
}

/// Finds what could be the length of the bytes after it, and grows both together.
bool grow_counted_field(const Workpiece& work) {
  if (work.data.empty() || work.room() == 0) return false;
  for (int attempt = 0; attempt < 8; ++attempt) {
    const IntegerLayout layout = random_layout(work);
    const size_t at = work.offset(layout.width);
    const uint64_t count = layout.read(&work.data[at]);
    if (count > work.data.size() - at - layout.width) continue;
    size_t extra = work.rng.one_in(3) ? work.rng.between(1, work.room()) : work.length(work.room());
    if (layout.width == 1) extra = std::min<size_t>(extra, UINT8_MAX - count);
    layout.write(&work.data[at], count + extra);
    work.insert(at + layout.width + count, Bytes(extra, likely_byte(work)));
    return true;
  }
  return false;
}

bool erase_block(const Workpiece& work) {
  if (work.data.size() < 2) return false;
  const size_t size = work.length(work.data.size() - 1);
  replace_extent(work.data, {work.offset(size), size}, {});
  return true;
}

bool insert_likely_bytes(const Workpiece& work) {
  Bytes bytes(work.length(std::min<size_t>(work.room(), 4)));
  for (uint8_t& byte : bytes) byte = likely_byte(work);
  work.insert(work.gap(), bytes);
  return !bytes.empty();
}

bool insert_noise(const Workpiece& work) {
  Bytes bytes(work.length(std::min<size_t>(work.room(), 64)));
  const bool as_text = work.rng.one_in(3);
  for (uint8_t& byte : bytes) byte = as_text ? work.rng.between('a', 'z') : work.rng.below(256);
  work.insert(work.gap(), bytes);
  return !bytes.empty();
}

bool insert_run(const Workpiece& work) {
  if (work.room() == 0) return false;
  const size_t size =
      work.rng.one_in(4) ? work.rng.between(1, work.room()) : work.length(work.room());
  const Bytes run(size, work.rng.one_in(4) ? 0 : likely_byte(work));
  work.insert(work.gap(), run);
  return true;
}

bool copy_block_over(const Workpiece& work) {
  if (work.data.size() < 2) return false;
  const Bytes block = copy_of(work.data, work.block_of(work.data));
  overwrite_at(work.data, work.offset(block.size()), block);
  return true;
}

bool insert_own_block(const Workpiece& work) {
  if (work.data.empty() || work.room() == 0) return false;
  const Bytes block = copy_of(work.data, work.block_of(work.data));
  work.insert(work.gap(), block);
  return true;
}

/// Makes deep nesting and long lists.
bool repeat_block(const Workpiece& work) {
  const size_t size = work.length(std::min(work.data.size(), work.room()));
  if (size == 0) return false;
  const size_t start = work.rng.one_in(4) ? work.data.size() - size : work.offset(size);
  work.insert(start,
              repeated(ByteView(work.data).subspan(start, size), work.length(work.room() / size)));
  return true;
}

bool move_block(const Workpiece& work) {
  if (work.data.size() < 2) return false;
  const Extent extent = work.block_of(work.data);
  const Bytes block = copy_of(work.data, extent);
  replace_extent(work.data, extent, {});
  work.insert(work.gap(), block);
  return true;
}

bool insert_donor_block(const Workpiece& work) {
  if (work.donor.empty() || work.room() == 0) return false;
  const Extent block = work.block_of(work.donor);
  work.insert(work.gap(), work.donor.subspan(block.start, block.size));
  return true;
}

/// Keeps the offset, for formats whose fields have fixed places.
bool overlay_donor_block(const Workpiece& work) {
  if (work.donor.empty()) return false;
  const Extent block = work.block_of(work.donor);
  const size_t at = block.start <= work.data.size() ? block.start : work.gap();
  overwrite_at(work.data, at, work.donor.subspan(block.start, block.size));
  return true;
}

bool continue_with_donor(const Workpiece& work) {
  if (work.donor.empty()) return false;
  const size_t kept = work.rng.one_in(2) ? work.data.size() : work.offset(0);
  // Skipping what both start with leaves out a second copy of a header.
  const size_t shared = std::ranges::mismatch(work.donor, work.data).in1 - work.donor.begin();
  const size_t starts[] = {0, shared, work.rng.below(work.donor.size())};
  replace_extent(work.data, {kept, work.data.size() - kept},
                 work.donor.subspan(work.rng.pick(starts)));
  return true;
}

}  // namespace

std::span<const Edit> binary_edits() {
  static constexpr Edit kEdits[] = {
      {flip_bit, 2},
      {set_byte, 4},
      {nudge_integer, 2},
      {set_boundary_integer, 2},
      {set_small_integer, 1.5},
      {set_length_field, 0.5},
      {shift_by_difference, 1},
      {grow_counted_field, 1},
      {erase_block, 2},
      {insert_likely_bytes, 4},
      {insert_noise, 1.5},
      {insert_run, 1},
      {copy_block_over, 1},
      {insert_own_block, 2},
      {repeat_block, 1.5},
      {move_block, 0.5},
      {insert_donor_block, 1.5},
      {overlay_donor_block, 1},
      {continue_with_donor, 2},
  };
  return kEdits;
}

}  // namespace reprise
