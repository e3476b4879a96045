#include "guest_images/kernel/kallsyms.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace reprise {
namespace {

// The table is a row of arrays, each aligned to 8 bytes: offsets, relative base, count, names,
// indexes that we do not need, tokens, token offsets. A name is a string of token numbers.

using NameTokens = std::array<std::string_view, 256>;

size_t align_to_word(size_t offset) { return (offset + 7) & ~size_t{7}; }

[[noreturn]] void no_table() { throw HostError("cannot find the kernel's symbol table"); }

/// Each digit is its own token, which makes the list easy to spot.
NameTokens find_tokens(std::string_view data) {
  std::string digits;
  for (char digit = '0'; digit <= '9'; ++digit) digits += {digit, '\0'};
  for (size_t at = data.find(digits); at != data.npos; at = data.find(digits, at + 1)) {
    size_t end = at;
    for (int token = '0'; token < 256; ++token) end = data.find('\0', end) + 1;
    end = align_to_word(end);
    if (end < at || end + 512 > data.size()) continue;
    const auto offset_of = [&](size_t token) {
      return load<uint16_t>(bytes_of(data).data() + end + 2 * token);
    };
    if (offset_of(0) != 0 || offset_of('9') != offset_of('0') + 18 || offset_of('0') > at) continue;
    NameTokens tokens;
    for (size_t token = 0; token < tokens.size(); ++token) {
      const std::string_view rest = data.substr(at - offset_of('0') + offset_of(token));
      tokens[token] = rest.substr(0, rest.find('\0'));
    }
    return tokens;
  }
  no_table();
}

/// The relative base is the start of the text, with a plausible count after it.
size_t find_relative_base(ByteView data, uint64_t text_address) {
  for (size_t at = 0; at + 16 <= data.size(); at += 8) {
    const auto count = load<uint64_t>(&data[at + 8]);
    if (load<uint64_t>(&data[at]) == text_address && count > 10'000 && count * 4 < at) return at;
  }
  no_table();
}

}  // namespace

Kallsyms::Kallsyms(ByteView rodata, uint64_t text_address) {
  const NameTokens tokens = find_tokens(text_of(rodata));
  const size_t base = find_relative_base(rodata, text_address);
  const auto count = load<uint64_t>(&rodata[base + 8]);
  const uint8_t* offsets = &rodata[base - align_to_word(count * 4)];
  size_t at = base + 16;
  const auto next_byte = [&] {
    if (at >= rodata.size()) no_table();
    return rodata[at++];
  };
  for (uint64_t i = 0; i < count; ++i) {
    size_t length = next_byte();
    if (length & 0x80) length = (length & 0x7f) | size_t{next_byte()} << 7;
    std::string name;
    while (length-- > 0) name += tokens[next_byte()];
    // Per-CPU variables are stored as they are, all else as a negative distance from the base.
    const int64_t offset = load<int32_t>(offsets + i * 4);
    const uint64_t address = offset >= 0 ? offset : text_address - 1 - offset;
    by_name_.emplace(name.erase(0, 1), address);  // The first letter is the symbol's type.
    addresses_.push_back(address);
  }
  std::ranges::sort(addresses_);
}

uint64_t Kallsyms::address_of(std::string_view name) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) {
    throw HostError("this kernel is not supported: it has no symbol " + std::string(name));
  }
  return found->second;
}

uint64_t Kallsyms::start_before(uint64_t address) const {
  const auto after = std::ranges::upper_bound(addresses_, address);
  return after == addresses_.begin() ? address : after[-1];
}

}  // namespace reprise
