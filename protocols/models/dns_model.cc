#include <array>

#include "protocols/encoding.h"
#include "protocols/models/message_model.h"

namespace reprise {
namespace {

constexpr uint64_t kDnsOpt = 41;
constexpr size_t kMaxLabelBytes = 63;

struct DnsRecord {
  std::vector<std::string> labels;
  std::string name_end = std::string(1, '\0');  ///< The root, or a pointer.
  uint64_t type = 1;
  uint64_t klass = 1;
  uint64_t ttl = 0;  ///< A question has neither this nor data.
  std::string data;
};

struct DnsMessage {
  uint64_t id = 1;
  uint64_t flags = 0x0100;
  /// Questions, answers, authorities and additional records.
  std::array<std::vector<DnsRecord>, 4> sections;
};

DnsMessage parse_dns(std::string_view rest) {
  const auto number = [&](size_t size) { return decode_integer(take(rest, size)); };
  DnsMessage message{number(2), number(2)};
  const std::array<uint64_t, 4> counts = {number(2), number(2), number(2), number(2)};
  for (size_t section = 0; section < counts.size(); ++section) {
    for (uint64_t left = counts[section]; left > 0 && !rest.empty(); --left) {
      DnsRecord& record = message.sections[section].emplace_back();
      while (!rest.empty() && rest[0] > 0 && rest[0] <= char{kMaxLabelBytes}) {
        record.labels.emplace_back(take(rest, number(1)));
      }
      record.name_end = take(rest, rest.starts_with('\0') ? 1 : 2);
      record.type = number(2);
      record.klass = number(2);
      if (section == 0) continue;
      record.ttl = number(4);
      record.data = take(rest, number(2));
    }
  }
  return message;
}

std::string dns_name(const DnsRecord& record) {
  std::string out;
  for (const std::string& label : record.labels) {
    const std::string fitting = label.substr(0, kMaxLabelBytes);
    if (!fitting.empty()) out += static_cast<char>(fitting.size()) + fitting;
  }
  return out + record.name_end;
}

std::string write_dns(const DnsMessage& message) {
  std::string out = encode_integer(message.id, 2) + encode_integer(message.flags, 2);
  for (const auto& records : message.sections) out += encode_integer(records.size(), 2);
  for (const auto& records : message.sections) {
    for (const DnsRecord& record : records) {
      out += dns_name(record) + encode_integer(record.type, 2) + encode_integer(record.klass, 2);
      if (&records == message.sections.data()) continue;
      out += encode_integer(record.ttl, 4) + encode_integer(record.data.size(), 2) + record.data;
    }
  }
  return out;
}

uint64_t dns_type(Values& values) {
  if (values.rng.one_in(5)) return values.integer(0);
  return values.one_of({1,  2,  5,  6,  12, 15,  16,  28,  33,  35,  39, 43,
                        46, 47, 48, 50, 65, 249, 250, 251, 252, 255, 257});
}

/// Client subnet, cookie, padding and the like.
std::string edns_option(Values& values) {
  std::string value = unescaped(values.pick(R"(|\x00\x01\x18\x00\x7f\x00\x00|01234567)"));
  if (values.rng.one_in(2)) value = values.scrambled(value);
  return encode_integer(values.rng.between(1, 18), 2) + encode_integer(value.size(), 2) + value;
}

DnsRecord new_dns_record(Values& values) {
  DnsRecord record{.type = dns_type(values)};
  const std::string name = values.pick(
      "localhost|example.test|www.example.test|_a._tcp.example.test|1.0.0.127.in-addr.arpa|"
      "1.0.ip6.arpa|version.bind|");
  for (std::string_view rest = name; !rest.empty();)
    record.labels.emplace_back(take_until(rest, "."));
  record.klass = name.ends_with("bind") ? 3 : 1;
  record.data = values.rng.one_in(2) ? dns_name(record) : encode_integer(0x7f000001, 4);
  return record;
}

void mutate_dns_record(DnsRecord& record, Values& values) {
  std::vector<std::string>& labels = record.labels;
  const uint64_t choice = values.rng.below(12);
  const auto place = labels.begin() + static_cast<ptrdiff_t>(values.rng.below(labels.size()));
  if (record.type == kDnsOpt && choice < 6) {
    record.data += edns_option(values);
  } else if (choice <= 1) {
    record.type = dns_type(values);
  } else if (choice == 2) {
    record.klass =
        record.type == kDnsOpt ? values.integer(512) : values.one_of({1, 3, 4, 254, 255});
  } else if (choice == 3) {
    const size_t copies = values.one_of({1, 1, 1, 4, 30, 126});
    labels.insert(place, copies, values.changed("a").substr(0, kMaxLabelBytes));
  } else if (choice == 4) {
    // 12 is where the first name starts, so that one points at itself.
    record.name_end = encode_integer(0xc000 | (values.rng.one_in(2) ? 12 : values.integer(12)), 2);
  } else if (choice == 5 && !labels.empty()) {
    labels.erase(place);
  } else if (choice <= 9 && !labels.empty()) {
    *place = values.changed(*place);
  } else if (choice == 10) {
    record.ttl ^= uint64_t{1} << values.rng.below(32);
  } else {
    record.data = values.scrambled(record.data);
  }
}

class DnsModel : public MessageModel {
 public:
  std::vector<std::string> generate(Values& values) const override {
    DnsMessage message;
    message.sections[0].push_back(new_dns_record(values));
    return {write_dns(message)};
  }

  void mutate(std::string& text, std::string_view donor, Values& values) const override {
    DnsMessage message = parse_dns(text);
    const size_t section = values.one_of({0, 0, 0, 0, 1, 2, 3, 3});
    std::vector<DnsRecord>& records = message.sections[section];
    const std::vector<DnsRecord> borrowed = parse_dns(donor).sections[section];
    const uint64_t choice = values.rng.below(16);
    if (choice == 0) {
      text = values.scrambled(text);
      return;
    }
    if (choice == 1) {
      message.flags ^= uint64_t{1} << values.rng.below(16);
    } else if (section == 3 && records.empty() && choice < 12) {
      records.push_back({.type = kDnsOpt, .klass = 1232, .ttl = values.one_of({0U, 0x8000U})});
    } else if (choice == 2 || records.empty()) {
      records.push_back(borrowed.empty() ? new_dns_record(values) : values.rng.pick(borrowed));
    } else if (choice == 3) {
      records.pop_back();
    } else {
      mutate_dns_record(values.rng.pick(records), values);
    }
    text = write_dns(message);
  }
};

}  // namespace

std::unique_ptr<MessageModel> dns_model() { return std::make_unique<DnsModel>(); }

}  // namespace reprise
