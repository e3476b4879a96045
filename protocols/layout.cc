#include "protocols/layout.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "protocols/encoding.h"
#include "protocols/input_keys.h"

namespace reprise {
namespace {

constexpr std::string_view kIntegerTypes[] = {"u8",    "u16be", "u16le", "u24be", "u24le",
                                              "u32be", "u32le", "u64be", "u64le"};
constexpr size_t kMaxFields = 1000;
constexpr size_t kMaxFieldBytes = 1 << 20;

template <uint32_t kPolynomial, uint32_t kStart, uint32_t kFinalXor>
uint64_t reflected_crc(std::string_view bytes) {
  uint32_t crc = kStart;
  for (const uint8_t byte : bytes) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1 ? kPolynomial : 0);
  }
  return crc ^ kFinalXor;
}

uint64_t internet_checksum(std::string_view bytes) {
  uint64_t sum = 0;
  for (size_t i = 0; i < bytes.size(); ++i)
    sum += static_cast<uint8_t>(bytes[i]) << (i % 2 ? 0 : 8);
  while (sum >> 16) sum = (sum & 0xffff) + (sum >> 16);
  return ~sum & 0xffff;
}

uint64_t byte_sum(std::string_view bytes) {
  uint64_t sum = 0;
  for (const uint8_t byte : bytes) sum += byte;
  return sum;
}

uint64_t byte_xor(std::string_view bytes) {
  uint64_t sum = 0;
  for (const uint8_t byte : bytes) sum ^= byte;
  return sum;
}

auto checksum_named(const std::string& name) -> uint64_t (*)(std::string_view) {
  if (name == "crc32") return reflected_crc<0xedb88320, ~0U, ~0U>;
  if (name == "crc32c") return reflected_crc<0x82f63b78, ~0U, ~0U>;
  if (name == "crc16-modbus") return reflected_crc<0xa001, 0xffff, 0>;
  if (name == "internet") return internet_checksum;
  if (name == "sum") return byte_sum;
  if (name == "xor") return byte_xor;
  throw UsageError("unknown checksum \"" + name +
                   "\"; use crc32, crc32c, crc16-modbus, internet, sum or xor");
}

Layout::Field read_field(const Json& table) {
  Layout::Field field{.name = table["name"].text};
  for (const Json& member : table) {
    if (std::ranges::count(kFieldKeys, member.key) == 0) {
      throw UsageError("field \"" + field.name + "\" has the unknown key \"" + member.key + "\"");
    }
  }
  const std::string& type = table["type"].text;
  if (type == "bytes") {
    field.size = table["size"] ? to_number(table["size"].text).value_or(kNowhere) : 0;
    if (field.size > kMaxFieldBytes) {
      throw UsageError("the size of field \"" + field.name + "\" must be 0 to 1048576");
    }
  } else if (std::ranges::count(kIntegerTypes, type) != 0) {
    field.is_integer = true;
    field.size = std::strtoul(type.c_str() + 1, nullptr, 10) / 8;
    field.big_endian = !type.ends_with("le");
  } else {
    throw UsageError("field \"" + field.name + "\" needs a type: bytes, u8, u16be, u32le, ...");
  }
  for (const Json& value : table["values"]) {
    field.values.push_back(field.is_integer
                               ? encode_integer(std::strtoull(value.text.c_str(), nullptr, 10),
                                                field.size, field.big_endian)
                               : unescaped(value.text));
  }
  return field;
}

std::string joined_fields(const std::vector<std::string>& parts, Layout::Range range) {
  std::string out;
  for (size_t i = range.first; i <= range.last; ++i) out += parts[i];
  return out;
}

}  // namespace

Layout::Layout(const Json& tables) {
  if (tables.children.size() > kMaxFields) throw UsageError("a message has at most 1000 fields");
  for (const Json& table : tables) fields_.push_back(read_field(table));
  for (size_t i = 0; i < fields_.size(); ++i) {
    const Json& table = tables.at(i);
    Field& field = fields_[i];
    if (table["length_of"]) field.length_of = range_named(table["length_of"]);
    if (table["checksum"]) {
      if (!table["over"]) throw UsageError("checksum field \"" + field.name + "\" needs `over`");
      field.checksum = checksum_named(table["checksum"].text);
      field.checksum_of = range_named(table["over"]);
    }
    if (field.is_derived() && !field.is_integer) {
      throw UsageError("field \"" + field.name + "\" is computed, so it needs an integer type");
    }
  }
}

Layout::Range Layout::range_named(const Json& names) const {
  const auto index = [&](const Json& name) {
    for (size_t i = 0; i < fields_.size(); ++i) {
      if (fields_[i].name == name.text) return i;
    }
    throw UsageError("no field is named \"" + name.text + "\"");
  };
  if (names.children.empty()) return {index(names), index(names)};
  const Range range{index(names.children.front()), index(names.children.back())};
  if (range.first > range.last) {
    throw UsageError("the fields " + std::string(names.source) + " are out of order");
  }
  return range;
}

size_t Layout::varying_size(const std::vector<std::string>& earlier, size_t available) const {
  const size_t index = earlier.size();
  Range range{index, fields_.size() - 1};
  uint64_t total = available;
  for (size_t i = 0; i < index; ++i) {
    const std::optional<Range>& covered = fields_[i].length_of;
    if (covered && covered->first <= index && index <= covered->last &&
        covered->last <= range.last) {
      range = *covered;
      total = decode_integer(earlier[i], fields_[i].big_endian);
    }
  }
  size_t others = 0;
  for (size_t i = range.first; i <= range.last; ++i) {
    others += i < index ? earlier[i].size() : fields_[i].size;
  }
  return total > others ? total - others : 0;
}

std::vector<std::string> Layout::take_message(std::string_view& rest) const {
  std::vector<std::string> parts;
  parts.reserve(fields_.size());
  for (const Field& field : fields_) {
    parts.emplace_back(take(rest, field.size ? field.size : varying_size(parts, rest.size())));
  }
  return parts;
}

std::string Layout::assemble(std::vector<std::string> parts) const {
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (fields_[i].checksum) parts[i].clear();  // It counts as zeros inside its own range.
    if (fields_[i].size) parts[i].resize(fields_[i].size);
  }
  for (size_t i = 0; i < fields_.size(); ++i) {
    const Field& field = fields_[i];
    if (!field.length_of) continue;
    const size_t length = joined_fields(parts, *field.length_of).size();
    parts[i] = encode_integer(length, field.size, field.big_endian);
  }
  for (size_t i = 0; i < fields_.size(); ++i) {
    const Field& field = fields_[i];
    if (!field.checksum) continue;
    const uint64_t sum = field.checksum(joined_fields(parts, field.checksum_of));
    parts[i] = encode_integer(sum, field.size, field.big_endian);
  }
  return joined_fields(parts, {0, parts.size() - 1});
}

}  // namespace reprise
