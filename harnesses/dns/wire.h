// A DNS client: queries, updates and transfers. Names are in wire form, uncompressed, in lower
// case.
#pragma once

#include "kit.h"

namespace dns {

enum Type : uint16_t {
  kA = 1,
  kNs = 2,
  kCname = 5,
  kSoa = 6,
  kMx = 15,
  kTxt = 16,
  kAaaa = 28,
  kSrv = 33,
  kDname = 39,
  kOpt = 41,
  kAxfr = 252,
  kAnyType = 255,
};
enum Class : uint16_t { kInternet = 1, kNoClass = 254, kAnyClass = 255 };
enum ResponseCode { kNoError = 0, kNoSuchName = 3 };

struct Record {
  std::string name;
  uint16_t type = 0;
  uint16_t kind = kInternet;  ///< The class.
  uint32_t ttl_s = 0;
  std::string data = {};

  /// The TTL does not count.
  bool operator==(const Record& other) const {
    return name == other.name && type == other.type && data == other.data;
  }
};
using Records = std::vector<Record>;

struct Message {
  int code = 0;
  bool is_truncated = false;
  Records answers;
  Records authority;
  Records additional;
};

std::string big_endian(uint64_t value, int bytes);
uint64_t number_in(std::string_view bytes);
std::string lower_case(std::string text);

/// Empty if a label is empty or too long, or the name is.
std::string name_of(std::string_view dotted);
std::string dotted(std::string_view name);
bool is_at_or_below(std::string_view name, std::string_view top);

bool includes(const Records& records, const Record& record);
/// kAnyType matches every type.
Records select(const Records& records, const std::string& name, uint16_t type);

/// These talk to the server that --dns names. A reply that is missing or malformed is a finding.
Message query(const std::string& name, uint16_t type, const std::string& edns_options = "");
Message update(const std::string& zone, const Records& prerequisites, const Records& changes);
/// The zone's records, the SOA first.
Records transfer(const std::string& zone);

}  // namespace dns
