// Dynamic updates (RFC 2136) with good and malformed records. The zone is transferred after each
// update, and is what both the update and later answers are judged by.
#include <utility>

#include "wire.h"

namespace {

using dns::Record;
using dns::Records;

constexpr size_t kMaxStagedRecords = 16;
constexpr size_t kMaxDataBytes = 3000;

const std::string kZone = dns::name_of("cloud.test");

constexpr std::pair<std::string_view, uint16_t> kTypeNumbers[] = {
    {"A", dns::kA},     {"NS", dns::kNs},   {"CNAME", dns::kCname}, {"MX", dns::kMx},
    {"TXT", dns::kTxt}, {"SRV", dns::kSrv}, {"DNAME", dns::kDname}, {"AAAA", dns::kAaaa},
    {"NAPTR", 35},      {"DS", 43},         {"RRSIG", 46},          {"NSEC", 47},
    {"HTTPS", 65},      {"CAA", 257},       {"OPT", dns::kOpt},     {"ANY", dns::kAnyType},
};

const kit::Choice kOwners("owner", "@ www mail a.b b *.b WWW x\\{63} ...");
const kit::Choice kTypes("type", "A AAAA TXT MX SRV CNAME NS DNAME");
const kit::Choice kAllTypes(
    "any-type", "A AAAA TXT MX SRV CNAME NS DNAME NAPTR DS RRSIG NSEC HTTPS CAA OPT ANY");
const kit::Choice kData(
    "data", R"(\e \x0a\x00\x00\x01 \x03www\x00 \xc0\x0c \x00\x01\xc0\x0c \xff\{300} ...)");
const kit::Choice kTtls("ttl", "0 300 2147483647 4294967295");
const kit::Choice kConditions("condition", "present absent");
/// "later" keeps a change back, to go in one update with the next.
const kit::Choice kTimes("when", "now later");

Records zone;
Records prerequisites;
Records changes;
bool last_change_is_plain_addition = false;

std::string owner(const std::string& word) {
  const std::string name = dns::name_of(word + ".cloud.test");
  return word == "@" || name.empty() ? kZone : name;
}

uint16_t type_number(std::string_view word) {
  for (const auto& [name, number] : kTypeNumbers) {
    if (name == word) return number;
  }
  return 0;
}

std::string good_data(uint16_t type, int64_t variant) {
  const char* const hosts[] = {"www", "mail", "a.b", "@"};
  std::string target = owner(hosts[variant]);
  switch (type) {
    case dns::kA:
      return dns::big_endian(0xc0000201 + variant, 4);
    case dns::kAaaa:
      return dns::big_endian(0x20010db8ULL << 32, 8) + dns::big_endian(variant, 8);
    case dns::kTxt:
      return dns::big_endian(85 * variant, 1) + std::string(85 * variant, 't');
    case dns::kMx:
      return dns::big_endian(variant, 2) + target;
    case dns::kSrv:
      return dns::big_endian(variant, 6) + target;
    default:
      return target;
  }
}

uint32_t serial_of(const Records& records) {
  const std::string& soa = records[0].data;
  return soa.size() < 20 ? 0 : dns::number_in(soa.substr(soa.size() - 20, 4));
}

Records difference(const Records& before, const Records& after) {
  Records different;
  for (const Record& record : before) {
    if (record.type != dns::kSoa && !dns::includes(after, record)) different.push_back(record);
  }
  for (const Record& record : after) {
    if (record.type != dns::kSoa && !dns::includes(before, record)) different.push_back(record);
  }
  return different;
}

void judge_accepted_update(const Records& before, const Records& different) {
  for (const Record& wanted : prerequisites) {
    const bool is_present = !dns::select(before, wanted.name, wanted.type).empty();
    KIT_CHECK("prerequisites", is_present == (wanted.kind == dns::kAnyClass),
              "an update went through, though its condition on %s was false",
              dns::dotted(wanted.name).c_str());
  }
  for (const Record& record : different) {
    KIT_CHECK("only-what-was-asked", !dns::select(changes, record.name, dns::kAnyType).empty(),
              "%s changed, and the update does not name it", dns::dotted(record.name).c_str());
  }
  KIT_CHECK("serial-advances",
            different.empty() || static_cast<int32_t>(serial_of(zone) - serial_of(before)) > 0,
            "the zone changed, and its serial is %u", serial_of(zone));
  const Record& last = changes.back();
  // A server ignores what would stand beside a CNAME.
  if (last_change_is_plain_addition && dns::select(zone, last.name, dns::kCname).empty()) {
    KIT_CHECK("addition-is-stored", dns::includes(zone, last), "%s lacks the record of type %d",
              dns::dotted(last.name).c_str(), last.type);
  }
}

void change(const Record& record, const std::string& when, bool is_plain_addition = false) {
  changes.push_back(record);
  last_change_is_plain_addition = is_plain_addition;
  if (when == "later" && changes.size() < kMaxStagedRecords) return;

  const bool is_accepted = dns::update(kZone, prerequisites, changes).code == dns::kNoError;
  const Records before = std::exchange(zone, dns::transfer(kZone));
  const Records different = difference(before, zone);
  KIT_CHECK("whole-or-nothing", is_accepted || different.empty(), "a refused update changed %s",
            dns::dotted(different[0].name).c_str());
  if (is_accepted) judge_accepted_update(before, different);
  prerequisites.clear();
  changes.clear();
}

bool is_redirected(const std::string& name) {
  for (const Record& record : zone) {
    const bool is_cut =
        record.type == dns::kDname || (record.type == dns::kNs && record.name != kZone);
    if (is_cut && dns::is_at_or_below(name, record.name)) return true;
    if (record.type == dns::kCname && record.name == name) return true;
  }
  return false;
}

const kit::Setup kReadZone("", [] { zone = dns::transfer(kZone); });

const kit::Operation kAdd("", "add <owner> <type> <0..3> <ttl> <when>", [](const kit::Step& step) {
  const uint16_t type = type_number(step[1]);
  const bool names_a_host = type == dns::kCname || type == dns::kNs || type == dns::kDname;
  change({owner(step[0]), type, dns::kInternet, static_cast<uint32_t>(step.number(3)),
          good_data(type, step.number(2))},
         step[4], !names_a_host);
});

const kit::Operation kAddRaw("", "add-raw <owner> <any-type> <data> <when>",
                             [](const kit::Step& step) {
                               change({owner(step[0]), type_number(step[1]), dns::kInternet, 300,
                                       step[2].substr(0, kMaxDataBytes)},
                                      step[3]);
                             });

const kit::Operation kDelete("", "delete <owner> <type> <0..3> <when>", [](const kit::Step& step) {
  const uint16_t type = type_number(step[1]);
  change({owner(step[0]), type, dns::kNoClass, 0, good_data(type, step.number(2))}, step[3]);
});

const kit::Operation kDeleteAll("", "delete-all <owner> <any-type> <when>",
                                [](const kit::Step& step) {
                                  change({owner(step[0]), type_number(step[1]), dns::kAnyClass},
                                         step[2]);
                                });

const kit::Operation kRequire("", "require <owner> <type> <condition>", [](const kit::Step& step) {
  if (prerequisites.size() == kMaxStagedRecords) return;
  const uint16_t kind = step[2] == "present" ? dns::kAnyClass : dns::kNoClass;
  prerequisites.push_back({owner(step[0]), type_number(step[1]), kind});
});

const kit::Operation kQuery("", "query <owner> <type>", [](const kit::Step& step) {
  const std::string name = owner(step[0]);
  const uint16_t type = type_number(step[1]);
  const dns::Message reply = dns::query(name, type);
  // A name that the zone lacks may be answered from a wildcard.
  if (is_redirected(name) || dns::select(zone, name, dns::kAnyType).empty()) return;
  const Records stored = dns::select(zone, name, type);
  KIT_CHECK("answers-from-zone", difference(stored, reply.answers).empty(),
            "%s has %zu such records, and the answer has others", dns::dotted(name).c_str(),
            stored.size());
});

}  // namespace
