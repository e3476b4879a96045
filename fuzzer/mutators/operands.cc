#include "fuzzer/mutators/operands.h"

#include <bit>
#include <charconv>

#include "base/hash.h"
#include "base/text.h"

namespace reprise {
namespace {

static_assert(sizeof(ShortBytes) > REPRISE_COMPARISON_BYTES + 1);

using Offsets = ShortList<uint32_t, OperandSearch::kMostMatches>;

/// Finds the replacements for one direction of one comparison.
class OperandMatcher {
 public:
  OperandMatcher(const OperandSearch& search, uint64_t wanted_hash, std::vector<Replacement>& found)
      : search_(search), input_(text_of(search.input)), wanted_(wanted_hash), found_(found) {}

  void match_integer(size_t width, uint64_t present, uint64_t wanted);
  void match_memory(ByteView present, ByteView wanted);

 private:
  Offsets occurrences(std::string_view haystack, std::string_view pattern) const;
  void add(Extent old, ByteView bytes, size_t doubt, size_t padding = 0);
  void match_binary(IntegerLayout layout, uint64_t present, uint64_t wanted, size_t doubt);
  void match_decimal(int64_t present, int64_t wanted);
  void match_size(uint64_t present, uint64_t wanted);
  void match_range(size_t width, int64_t present, int64_t wanted);

  const OperandSearch& search_;
  std::string_view input_;
  uint64_t wanted_;
  std::vector<Replacement>& found_;
};

int64_t sign_extended(uint64_t value, size_t width) {
  const unsigned spare = 64 - 8 * width;
  return static_cast<int64_t>(value << spare) >> spare;
}

/// The fewest bytes from which a `width`-byte value could have been widened.
size_t narrowest_width(uint64_t value, size_t width) {
  const int64_t as_signed = sign_extended(value, width);
  const size_t bits =
      as_signed < 0 ? std::bit_width(static_cast<uint64_t>(~as_signed)) + 1 : std::bit_width(value);
  return std::max<size_t>(1, (bits + 7) / 8);
}

ShortBytes decimal_text(int64_t value) {
  std::array<char, 20> text;
  const char* end = std::to_chars(text.begin(), text.end(), value).ptr;
  return ShortBytes(bytes_of({text.data(), end}));
}

Offsets OperandMatcher::occurrences(std::string_view haystack, std::string_view pattern) const {
  Offsets offsets;
  const size_t start = search_.focus - std::min(search_.focus, pattern.size() - 1);
  const auto collect = [&](size_t from, size_t to) {
    const std::string_view part = haystack.substr(0, to + pattern.size() - 1);
    for (size_t at = from; offsets.size() < search_.max_matches; ++at) {
      at = part.find(pattern.front(), at);
      if (at == std::string_view::npos || pattern.size() > part.size() - at) break;
      // Most candidates fail on their last byte, which spares a call.
      if (part[at + pattern.size() - 1] != pattern.back()) continue;
      if (pattern.size() <= 2 || part.substr(at, pattern.size()) == pattern) offsets.push_back(at);
    }
  };
  collect(start, haystack.size());
  collect(0, start);
  return offsets;
}

void OperandMatcher::add(Extent old, ByteView bytes, size_t doubt, size_t padding) {
  found_.push_back({old, ShortBytes(bytes), static_cast<uint32_t>(padding),
                    static_cast<uint32_t>(doubt), wanted_});
}

void OperandMatcher::match_binary(IntegerLayout layout, uint64_t present, uint64_t wanted,
                                  size_t doubt) {
  const Offsets offsets = occurrences(input_, text_of(layout.encode_short(present)));
  for (size_t i = 0; i < offsets.size(); ++i) {
    const Extent old{offsets[i], layout.width};
    const size_t total = doubt + std::bit_width(offsets.size() - 1) + std::bit_width(i);
    add(old, layout.encode_short(wanted), total);
    if (i >= 2) continue;
    // The comparison may be an inequality, which takes a neighbour to turn.
    add(old, layout.encode_short(wanted + 1), total + 4);
    add(old, layout.encode_short(wanted - 1), total + 4);
  }
}

void OperandMatcher::match_decimal(int64_t present, int64_t wanted) {
  const ShortBytes digits = decimal_text(present);
  size_t doubt = digits.size() == 1 ? 2 : 0;
  for (const size_t at : occurrences(input_, text_of(digits))) {
    Extent old{at, digits.size()};
    for (; old.start > 0 && input_[old.start - 1] == '0'; --old.start) ++old.size;
    if (old.start > 0 && is_decimal_digit(input_[old.start - 1])) continue;
    if (old.end() < input_.size() && is_decimal_digit(input_[old.end()])) continue;
    for (const int64_t step : {0, 1, -1}) {
      const auto value = static_cast<int64_t>(static_cast<uint64_t>(wanted) + step);
      add(old, decimal_text(value), doubt + (step == 0 ? 0 : 3));
    }
    ++doubt;
  }
}

void OperandMatcher::match_size(uint64_t present, uint64_t wanted) {
  // The operand may be the size less a header.
  constexpr uint64_t kMaxHeaderBytes = 32;
  const size_t size = input_.size();
  if (present > size || size - present > kMaxHeaderBytes || wanted > REPRISE_MAX_INPUT_BYTES)
    return;
  const size_t doubt = present == size ? 1 : 6;
  if (wanted > present) {
    const size_t padding = wanted - present;
    const size_t bulk = std::bit_width(padding / 64);
    add({size, 0}, {}, doubt + bulk, padding);
    add({size, 0}, {}, doubt + bulk + 1, padding + 1);
  } else if (present == size) {
    add({wanted, size - wanted}, {}, doubt + 4);
  }
}

/// Compilers turn `low <= x && x < high` into `x - low < high - low`, so the operand is nowhere in
/// the input. A value near the focus that is not far above it may be x.
void OperandMatcher::match_range(size_t width, int64_t present, int64_t wanted) {
  constexpr size_t kReach = 24;
  constexpr uint64_t kMaxDigits = 9;
  if (wanted <= 0) return;
  const size_t focus = std::min(search_.focus, input_.size());
  const size_t end = std::min(focus + kReach, input_.size());
  const size_t most = found_.size() + std::min<size_t>(search_.max_matches, 4);
  // Moves x to just inside the range. Havoc finds the ranges that start below 128 by chance.
  const auto moved = [&](uint64_t x, uint64_t max_low) -> std::optional<uint64_t> {
    const uint64_t low = x - static_cast<uint64_t>(present);
    if (low < 128 || low > max_low) return std::nullopt;
    return low + wanted - 1;
  };
  for (size_t at = focus - std::min(focus, kReach); at < end && found_.size() < most; ++at) {
    if (is_decimal_digit(input_[at]) && (at == 0 || !is_decimal_digit(input_[at - 1]))) {
      uint64_t x = 0;
      const char* digits = input_.data() + at;
      const size_t size =
          std::from_chars(digits, digits + std::min(kMaxDigits, input_.size() - at), x).ptr -
          digits;
      if (const auto value = moved(x, INT32_MAX))
        add({at, size}, decimal_text(static_cast<int64_t>(*value)), 2);
    }
    // A narrow operand is near too many fields to tell.
    if (width < 4 || at + width > input_.size() || (present >= 0 && present <= UINT16_MAX))
      continue;
    for (const IntegerLayout layout : {IntegerLayout{width, false}, IntegerLayout{width, true}}) {
      const auto value = moved(sign_extended(layout.read(&search_.input[at]), width), 1 << 20);
      if (value) add({at, width}, layout.encode_short(*value), 2);
    }
  }
}

void OperandMatcher::match_integer(size_t width, uint64_t present, uint64_t wanted) {
  if (width == 0) return;
  const size_t narrowest =
      std::max(narrowest_width(present, width), narrowest_width(wanted, width));
  const size_t found_before = found_.size();
  for (size_t tried = width; tried >= narrowest; --tried) {
    if (tried != narrowest && !std::has_single_bit(tried)) continue;
    const size_t doubt = (tried == 1 ? 2 : 0) + (found_.size() > found_before ? 2 : 0);
    match_binary({tried, false}, present, wanted, doubt);
    if (tried > 1) match_binary({tried, true}, present, wanted, doubt);
  }
  if (width > 1) {
    match_decimal(sign_extended(present, width), sign_extended(wanted, width));
    if (sign_extended(present, width) < 0 || sign_extended(wanted, width) < 0) {
      match_decimal(static_cast<int64_t>(present), static_cast<int64_t>(wanted));
    }
  }
  if (width > 1 && found_.size() == found_before) {
    match_range(width, sign_extended(present, width), sign_extended(wanted, width));
  }
  if (width >= 4) match_size(present, wanted);
}

void OperandMatcher::match_memory(ByteView present, ByteView wanted) {
  Offsets offsets;
  if (!present.empty()) offsets = occurrences(input_, text_of(present));
  if (offsets.empty()) {
    // A string that was copied out of the input has a terminator of the target's making.
    present = present.first(std::min(text_of(present).find('\0'), present.size()));
    wanted = without_terminator(wanted);
    if (present.empty()) {
      add({input_.size(), 0}, wanted, 3);
      if (search_.focus < input_.size()) add({search_.focus, 0}, wanted, 5);
      return;
    }
    offsets = occurrences(input_, text_of(present));
    if (offsets.empty()) offsets = occurrences(lowered(input_), lowered(text_of(present)));
  }
  for (size_t i = 0; i < offsets.size(); ++i) {
    const size_t doubt = std::bit_width(offsets.size() - 1) + std::bit_width(i);
    add({offsets[i], present.size()}, wanted, doubt);
    if (present.size() == wanted.size()) continue;
    // In a field of fixed size, what follows must stay where it is.
    ShortBytes terminated(wanted);
    terminated.push_back(0);
    add({offsets[i], std::min(terminated.size(), input_.size() - offsets[i])}, terminated,
        doubt + 3);
  }
}

}  // namespace

void Replacement::apply(Bytes& input) const {
  replace_extent(input, old, bytes);
  if (padding == 0) return;
  // Filler without a pattern lets the next comparison on it be traced to one place.
  const auto filler = input.insert(input.begin() + old.start + bytes.size(), padding, 0);
  for (size_t i = 0; i < padding; ++i) filler[i] = mix64(wanted + old.start + i);
}

void find_replacements(const Comparison& comparison, const OperandSearch& search,
                       std::vector<Replacement>& replacements) {
  const Operands operands(comparison);
  if (operands.are_equal()) return;
  const auto match = [&](const Operand& present, const Operand& wanted) {
    OperandMatcher matcher(search, wanted.hash(), replacements);
    if (comparison.kind == REPRISE_COMPARE_MEMORY) {
      matcher.match_memory(present.bytes, wanted.bytes);
    } else {
      matcher.match_integer(std::min<size_t>(present.bytes.size(), 8), present.integer,
                            wanted.integer);
    }
  };
  match(operands.right, operands.left);
  if (comparison.kind != REPRISE_COMPARE_CONSTANT) match(operands.left, operands.right);
}

}  // namespace reprise
