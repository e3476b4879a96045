#include "wire.h"

namespace dns {
namespace {

constexpr int64_t kBoundMs = 30'000;
constexpr uint16_t kUpdateFlags = 5 << 11;
constexpr uint16_t kDatagramBytes = 1232;
constexpr size_t kLongestNameBytes = 255;

class Reader {
 public:
  explicit Reader(std::string_view message) : message_(message) {}

  bool is_whole() const { return !failed_ && at_ == message_.size(); }

  std::string_view bytes(size_t count) {
    failed_ |= at_ + count > message_.size();
    if (failed_) return {};
    at_ += count;
    return message_.substr(at_ - count, count);
  }

  uint32_t number(size_t size) { return number_in(bytes(size)); }

  std::string name() {
    std::string whole;
    for (uint32_t size; (size = number(1)) != 0;) {
      if (size >= 0xc0) return whole + name_at((size & 0x3f) << 8 | number(1));
      whole += static_cast<char>(size) + lower_case(std::string(bytes(size)));
    }
    return whole + '\0';
  }

  Records records(size_t count) {
    Records all;
    while (all.size() < count && !failed_) {
      Record& record = all.emplace_back(Record{name()});
      record.type = number(2);
      record.kind = number(2);
      record.ttl_s = number(4);
      record.data = data(record.type, number(2));
    }
    return all;
  }

 private:
  /// Reads only what lies before the pointer, so a loop of pointers fails.
  std::string name_at(size_t offset) {
    Reader earlier(message_.substr(0, at_ - 2));
    earlier.at_ = offset;
    std::string rest = earlier.name();
    failed_ |= earlier.failed_;
    return rest;
  }

  std::string data(uint16_t type, size_t size) {
    const size_t end = at_ + size;
    std::string expanded;
    if (size > 0 && type == kMx) expanded += bytes(2);
    if (size > 0 && type == kSoa) expanded += name();
    if (size > 0 && (type == kNs || type == kCname || type == kMx || type == kSoa)) {
      expanded += name();
    }
    failed_ |= at_ > end;
    return failed_ ? expanded : expanded.append(bytes(end - at_));
  }

  std::string_view message_;
  size_t at_ = 0;
  bool failed_ = false;
};

std::string encode(uint16_t flags, const std::string& name, uint16_t type,
                   const std::vector<Records>& sections) {
  static uint16_t id = 0;
  std::string head = big_endian(++id, 2) + big_endian(flags, 2) + big_endian(1, 2);
  std::string body = name + big_endian(type, 2) + big_endian(kInternet, 2);
  for (const Records& section : sections) {
    head += big_endian(section.size(), 2);
    for (const Record& record : section) {
      body += record.name + big_endian(record.type, 2) + big_endian(record.kind, 2) +
              big_endian(record.ttl_s, 4) + big_endian(record.data.size(), 2) + record.data;
    }
  }
  return head + body;
}

Message decode(std::string_view request, std::string_view reply) {
  KIT_CHECK("own-reply", reply.starts_with(request.substr(0, 2)), "no reply to a DNS request");
  Reader reader(reply);
  reader.bytes(2);
  const uint32_t flags = reader.number(2);
  uint32_t counts[4];
  for (uint32_t& count : counts) count = reader.number(2);
  for (uint32_t i = 0; i < counts[0]; ++i) {
    reader.name();
    reader.bytes(4);
  }
  Message message{static_cast<int>(flags & 15), (flags & 0x200) != 0, reader.records(counts[1]),
                  reader.records(counts[2]), reader.records(counts[3])};
  KIT_CHECK("well-formed-reply", reader.is_whole(), "%s", kit::hex(reply).c_str());
  kit::feature(kit::format("code %d, %d answers", message.code, counts[1] < 3 ? counts[1] : 3));
  return message;
}

Message exchange_by_udp(const std::string& request) {
  static kit::Socket socket = [] {
    const kit::Address address = kit::address_of("dns");
    return kit::Socket(address.host, address.port, SOCK_DGRAM, 0);
  }();
  const int64_t deadline_ms = kit::now_ms() + kBoundMs;
  socket.send(request, deadline_ms);
  return decode(request, socket.receive(deadline_ms));
}

Message exchange_by_tcp(const std::string& request, bool is_transfer = false) {
  kit::Stream stream("dns");
  stream.send(big_endian(request.size(), 2) + request);
  const auto receive = [&] { return decode(request, stream.read(number_in(stream.read(2)))); };
  Message message = receive();
  Records& answers = message.answers;
  while (is_transfer && !answers.empty() && (answers.size() < 2 || answers.back().type != kSoa)) {
    for (const Record& record : receive().answers) answers.push_back(record);
  }
  return message;
}

}  // namespace

std::string big_endian(uint64_t value, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(value >> (8 * bytes));
  return text;
}

uint64_t number_in(std::string_view bytes) {
  uint64_t value = 0;
  for (const uint8_t byte : bytes) value = value << 8 | byte;
  return value;
}

std::string lower_case(std::string text) {
  for (char& letter : text) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
  return text;
}

std::string name_of(std::string_view dotted) {
  if (dotted.starts_with('.') || kit::contains(dotted, "..")) return "";
  std::string name;
  for (const std::string& label : kit::split(dotted, '.')) {
    if (label.size() > 63) return "";
    name += static_cast<char>(label.size()) + lower_case(label);
  }
  return name.size() < kLongestNameBytes ? name + '\0' : "";
}

std::string dotted(std::string_view name) {
  std::string text;
  for (; name.size() > 1; name.remove_prefix(name[0] + 1)) {
    text.append(name.substr(1, name[0])) += '.';
  }
  return text;
}

bool is_at_or_below(std::string_view name, std::string_view top) {
  while (name.size() > top.size()) name.remove_prefix(name[0] + 1);
  return name == top;
}

bool includes(const Records& records, const Record& record) {
  for (const Record& other : records) {
    if (other == record) return true;
  }
  return false;
}

Records select(const Records& records, const std::string& name, uint16_t type) {
  Records chosen;
  for (const Record& record : records) {
    if (record.name == name && (type == kAnyType || record.type == type)) chosen.push_back(record);
  }
  return chosen;
}

Message query(const std::string& name, uint16_t type, const std::string& edns_options) {
  const Record edns{name_of(""), kOpt, kDatagramBytes, 0, edns_options};
  const std::string request = encode(0, name, type, {{}, {}, {edns}});
  Message reply = exchange_by_udp(request);
  if (reply.is_truncated) reply = exchange_by_tcp(request);
  kit::note(kit::format("%s type %d: code %d, %zu answers", dotted(name).c_str(), type, reply.code,
                        reply.answers.size()));
  return reply;
}

Message update(const std::string& zone, const Records& prerequisites, const Records& changes) {
  const std::string request = encode(kUpdateFlags, zone, kSoa, {prerequisites, changes, {}});
  Message reply =
      request.size() <= kDatagramBytes ? exchange_by_udp(request) : exchange_by_tcp(request);
  kit::note(kit::format("update: code %d", reply.code));
  return reply;
}

Records transfer(const std::string& zone) {
  Records records = exchange_by_tcp(encode(0, zone, kAxfr, {{}, {}, {}}), true).answers;
  REPRISE_CHECK(!records.empty() && records[0].type == kSoa, "the zone cannot be transferred");
  records.pop_back();
  return records;
}

}  // namespace dns
