// Customers' domains come and go as zone files, which gdnsd loads when its control socket says so.
// Each version of a zone gives the host "vm" an address of its own, so an answer shows its source.
#include <unistd.h>

#include <map>
#include <set>

#include "wire.h"

namespace {

/// The address that a version of a zone gives to "vm", less kFirstAddress.
using Version = uint32_t;
using Versions = std::map<std::string, std::set<Version>>;  ///< By the zone's name.

constexpr Version kAbsent = 0;
constexpr uint32_t kFirstAddress = 10 << 24;
constexpr int64_t kChallengeLifeMs = 60'000;
constexpr int64_t kExpirySlackMs = 10'000;
constexpr size_t kChallengeBytes = 43;

const kit::Choice kDomains(
    "domain",
    "a.test b.test A.Test a.test. sub.a.test xn--bcher-kva.test *.test a..test "
    "x\\{63}.test x\\{64}.test \\xff.test ...");
const kit::Choice kHosts("host", "www * vm.vm _srv a.b.c -x y\\{63} y\\{64} outside.test. ...");

struct Challenge {
  std::string name;
  std::string text;
  int64_t start_ms;
};

kit::Stream control("control");
std::map<std::string, Version> files;
Versions served;   ///< What each zone may be by now.
Versions loading;  ///< What a reload that is under way may be reading.
bool is_reloading = false;
std::vector<Challenge> challenges;

/// Other names mean something else to the file system, or in the names of gdnsd's files.
bool suits_a_file(const std::string& domain) {
  return !domain.empty() && domain.size() < 250 && domain[0] != '.' &&
         domain.find_first_of(std::string_view("/\\@\0", 4)) == std::string::npos;
}

std::string zone_file(const std::string& domain) { return kit::option("zones") + '/' + domain; }

std::string escaped_for_zone_file(const std::string& host) {
  std::string text;
  for (const uint8_t byte : host) {
    const bool is_plain = isalpha(byte) != 0 || byte == '.' || byte == '*';
    text += kit::format(is_plain ? "%c" : "\\%03d", byte);
  }
  return text;
}

std::set<Version> versions_of(const Versions& versions, const std::string& zone) {
  const auto found = versions.find(zone);
  return found != versions.end() ? found->second : std::set{kAbsent};
}

void note_file_change(const std::string& domain, Version version) {
  // A scan of the folder can miss a file that is being replaced.
  if (is_reloading) loading[dns::name_of(domain)].insert({kAbsent, version});
}

void send_control(char key, uint8_t count = 0, const std::string& data = "") {
  const auto size = static_cast<uint32_t>(data.size());
  control.send(key + dns::big_endian(count, 3) +
               std::string(reinterpret_cast<const char*>(&size), sizeof size) + data);
}

bool is_acknowledged() {
  const std::string key = control.read(8).substr(0, 1);
  kit::feature(key);
  kit::note("control: " + key);
  return key == "A";
}

void check_domain(const std::string& domain) {
  const std::string zone = dns::name_of(domain);
  const std::string host = dns::name_of("vm." + domain);
  if (zone.empty() || host.empty()) return;
  Version seen = kAbsent;
  for (const dns::Record& record : dns::query(host, dns::kA).answers) {
    if (record.data.starts_with('\x0a')) seen = dns::number_in(record.data) - kFirstAddress;
  }
  std::set<Version> allowed = versions_of(served, zone);
  if (is_reloading) allowed.merge(versions_of(loading, zone));
  KIT_CHECK("serves-what-was-loaded", allowed.contains(seen),
            "%s is at version %u, and should be at %u (0 is none)", domain.c_str(), seen,
            *allowed.rbegin());
}

void check_challenges(const std::string& domain) {
  const std::string name = dns::name_of("_acme-challenge." + domain);
  if (name.empty()) return;
  const int64_t asked_ms = kit::now_ms();
  const dns::Records answers = dns::query(name, dns::kTxt).answers;
  const bool is_served =
      !is_reloading && !versions_of(served, dns::name_of(domain)).contains(kAbsent);
  for (const Challenge& challenge : challenges) {
    if (challenge.name != name) continue;
    const std::string data = dns::big_endian(kChallengeBytes, 1) + challenge.text;
    const bool is_shown = dns::includes(answers, {name, dns::kTxt, dns::kInternet, 0, data});
    const int64_t expiry_ms = challenge.start_ms + kChallengeLifeMs;
    KIT_CHECK("challenge-lasts", is_shown || !is_served || kit::now_ms() >= expiry_ms,
              "a challenge for %s is gone early", domain.c_str());
    KIT_CHECK("challenge-expires", !is_shown || asked_ms < expiry_ms + kExpirySlackMs,
              "a challenge for %s has outlived its time", domain.c_str());
  }
}

const kit::Operation kProvision("", "provision <domain> <host>", [](const kit::Step& step) {
  static Version version = kAbsent;
  if (!suits_a_file(step[0])) return;
  ++version;
  const std::string text = kit::format(
      "@ SOA ns.cloud.example. admin %u 3600 600 86400 60\n@ NS ns.cloud.example.\n"
      "vm A 10.0.%u.%u\n%s A 192.0.2.1\n",
      version, version / 256, version % 256, escaped_for_zone_file(step[1]).c_str());
  if (!kit::write_file(zone_file(step[0]), text)) return;
  files[step[0]] = version;
  note_file_change(step[0], version);
});

const kit::Operation kRemove("", "remove <domain>", [](const kit::Step& step) {
  if (files.erase(step[0]) == 0) return;
  unlink(zone_file(step[0]).c_str());
  note_file_change(step[0], kAbsent);
});

const kit::Operation kReload("", "reload &", [](const kit::Step& step) {
  if (is_reloading) return;
  is_reloading = true;
  loading.clear();
  for (const auto& [domain, version] : files) loading[dns::name_of(domain)].insert(version);
  send_control('Z');
  step.then([] {
    if (is_acknowledged()) served = loading;
    is_reloading = false;
  });
});

const kit::Operation kChallenge("", "challenge <domain>", [](const kit::Step& step) {
  const std::string zone = dns::name_of(step[0]);
  const std::string name = dns::name_of("_acme-challenge." + step[0]);
  if (is_reloading || zone.empty() || name.empty()) return;
  const Challenge challenge{name, kit::format("%043zu", challenges.size()), kit::now_ms()};
  send_control('C', 1, dns::big_endian(zone.size(), 1) + zone + challenge.text + '\0');
  if (is_acknowledged()) challenges.push_back(challenge);
});

const kit::Operation kWait("", "wait <1..80>",
                           [](const kit::Step& step) { kit::sleep_ms(step.number(0) * 1000); });

const kit::Operation kLookUp("", "look-up <domain>", [](const kit::Step& step) {
  check_domain(step[0]);
  check_challenges(step[0]);
});

const kit::Invariant kEveryDomain("", kit::When::at_end, [] {
  for (const auto& [domain, version] : files) check_domain(domain);
});

}  // namespace
