// GeoDNS: clients' networks move between regions while sites fail, recover and are overruled by an
// operator. The fuzzer is each site's health port, and writes gdnsd's `nets` and `admin_state`.
#include <arpa/inet.h>
#include <err.h>
#include <unistd.h>

#include "wire.h"

namespace {

constexpr int kSites = 3;
constexpr uint16_t kClientSubnetOption = 8;
/// Longer than two health checks, and than gdnsd waits for a changed file to come to rest (12 s).
constexpr int64_t kSettleMs = 25'000;

struct Site {
  const char* name;
  int listener = -1;
  std::string forced = "none";
  /// What the server may believe, until it has settled.
  bool may_be_up = true;
  bool may_be_down = false;
};

/// Prefers the sites in a ring that starts at its region.
struct Network {
  const char* name;
  const char* prefix;
  std::string_view client;  ///< In hex: the family, the prefix length, a zero and the address.
  int region;
  unsigned possible_regions = 0;  ///< One bit each.
};

Site sites[kSites] = {{"eu"}, {"us"}, {"asia"}};
Network networks[] = {{"wide", "198.51.100.0/24", "00012000c6336401", 0},
                      {"inner", "198.51.100.128/25", "00012000c6336481", 1},
                      {"six", "2001:db8::/32", "0002300020010db80001", 2}};
int64_t settled_ms = 0;

const kit::Choice kSiteNames("site", "eu us asia");
const kit::Choice kNetworkNames("network", "wide inner six");
const kit::Choice kHealth("health", "up down");
const kit::Choice kOverrides("override", "UP DOWN none");
const kit::Choice kSubnets("subnet", R"(\x00\x01\x00\x00 \x00\x01\x18\x00\xc6\x33\x64 )"
                                     R"(\x00\x02\x30\x00\x20\x02\xc6\x33\x64\x81 ...)");

template <typename Thing, size_t kCount>
Thing& named(Thing (&things)[kCount], const std::string& name) {
  Thing* thing = things;
  while (thing->name != name) ++thing;
  return *thing;
}

uint32_t address_of(const Site& site) { return 0x7f000101 + (&site - sites); }

void set_listening(Site& site, bool wanted) {
  if (wanted == (site.listener >= 0)) return;
  close(site.listener);
  site.listener = -1;
  if (!wanted) return;
  const sockaddr_in address{
      AF_INET, htons(std::stoi(kit::option("health-port"))), {htonl(address_of(site))}, {}};
  const int on = 1;
  site.listener = socket(AF_INET, SOCK_STREAM, 0);
  setsockopt(site.listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  // The kernel completes each check's handshake, so nothing needs accepting.
  if (bind(site.listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(site.listener, SOMAXCONN) != 0) {
    err(1, "cannot listen for health checks");
  }
}

void forget_what_has_settled() {
  if (kit::now_ms() < settled_ms) return;
  for (Site& site : sites) {
    site.may_be_up = site.forced == "none" ? site.listener >= 0 : site.forced == "UP";
    site.may_be_down = !site.may_be_up;
  }
  for (Network& network : networks) network.possible_regions = 1U << network.region;
}

void begin_change() {
  forget_what_has_settled();
  settled_ms = kit::now_ms() + kSettleMs;
}

void begin_change(Site& site) {
  begin_change();
  site.may_be_up = site.may_be_down = true;
}

bool may_answer(const Network& network, uint32_t address) {
  for (int region = 0; region < kSites; ++region) {
    if ((network.possible_regions >> region & 1) == 0) continue;
    int passed = 0;
    for (; passed < kSites; ++passed) {
      const Site& site = sites[(region + passed) % kSites];
      if (site.may_be_up && address == address_of(site)) return true;
      if (!site.may_be_down) break;
    }
    // With every site down, the first choice is still the best guess.
    if (passed == kSites && address == address_of(sites[region])) return true;
  }
  return false;
}

dns::Message ask_from(const std::string& subnet) {
  return dns::query(
      dns::name_of("app.geo.test"), dns::kA,
      dns::big_endian(kClientSubnetOption, 2) + dns::big_endian(subnet.size(), 2) + subnet);
}

/// How many bits of the client's address a cache must match to reuse the answer.
int scope_of(const dns::Message& reply) {
  for (const dns::Record& edns : dns::select(reply.additional, dns::name_of(""), dns::kOpt)) {
    if (edns.data.size() >= 8) return static_cast<uint8_t>(edns.data[7]);
  }
  return 0;
}

void look_up(const Network& network) {
  forget_what_has_settled();
  const dns::Message reply = ask_from(kit::from_hex(network.client));
  const uint32_t address = reply.answers.size() == 1 ? dns::number_in(reply.answers[0].data) : 0;
  kit::feature(kit::format("%s %x %d", network.name, address, kit::now_ms() < settled_ms));
  KIT_CHECK("nearest-healthy-site", may_answer(network, address), "%s was sent to %08x",
            network.name, address);
  if (&network == &networks[2] || (networks[0].possible_regions & networks[1].possible_regions)) {
    return;
  }
  KIT_CHECK("cache-scope", scope_of(reply) >= 25,
            "the answer for %s would be cached for a /%d, which spans two regions", network.name,
            scope_of(reply));
}

const kit::Setup kOpenSites("", [] {
  for (Site& site : sites) set_listening(site, true);
});

const kit::Operation kSetHealth("", "site <site> <health>", [](const kit::Step& step) {
  Site& site = named(sites, step[0]);
  begin_change(site);
  set_listening(site, step[1] == "up");
});

const kit::Operation kForce("", "force <site> <override>", [](const kit::Step& step) {
  Site& changed = named(sites, step[0]);
  begin_change(changed);
  changed.forced = step[1];
  std::string text;
  for (const Site& site : sites) {
    if (site.forced == "none") continue;
    text += kit::format("geoip/regions/%s => %s\n", site.name, site.forced.c_str());
  }
  kit::write_file(kit::option("admin-state"), text);
});

const kit::Operation kMove("", "move <network> <site>", [](const kit::Step& step) {
  begin_change();
  Network& moved = named(networks, step[0]);
  moved.region = &named(sites, step[1]) - sites;
  moved.possible_regions |= 1U << moved.region;
  std::string text;
  for (const Network& network : networks) {
    const auto choice = [&](int rank) { return sites[(network.region + rank) % kSites].name; };
    text += kit::format("%s => [%s, %s, %s]\n", network.prefix, choice(0), choice(1), choice(2));
  }
  kit::write_file(kit::option("nets"), text);
});

const kit::Operation kWait("", "wait <1..30>",
                           [](const kit::Step& step) { kit::sleep_ms(step.number(0) * 1000); });

const kit::Operation kLookUp("", "look-up <network>",
                             [](const kit::Step& step) { look_up(named(networks, step[0])); });

const kit::Operation kLookUpRaw("", "look-up-from <subnet>",
                                [](const kit::Step& step) { ask_from(step[0].substr(0, 100)); });

const kit::Invariant kConverges("", kit::When::at_end, [] {
  if (kit::now_ms() < settled_ms) kit::sleep_ms(settled_ms - kit::now_ms() + 1);
  for (const Network& network : networks) look_up(network);
});

}  // namespace
