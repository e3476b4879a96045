#include "guest_images/manifest/outside.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <regex>
#include <set>

#include "agents/abi/outside.h"
#include "base/resources.h"
#include "base/text.h"
#include "protocols/json.h"

namespace reprise {
namespace {

constexpr char kOutsideProgram[] = "/reprise/outside";
/// From the range for benchmarks, which no real service has.
constexpr char kOutsideAddress[] = "198.18.0.1";
constexpr size_t kLongestDnsText = 255;

/// In host byte order; 0 if `text` is no IPv4 address.
uint32_t address_number(const std::string& text) {
  in_addr address{};
  return inet_pton(AF_INET, text.c_str(), &address) == 1 ? ntohl(address.s_addr) : 0;
}

class OutsideReader {
 public:
  explicit OutsideReader(Manifest& manifest) : manifest_(manifest) {}

  void add_address(const TomlTable& table, std::string_view key, const std::string& text) {
    const uint32_t address = checked_address(table, key, text);
    if (const NetworkNamespace* owner = namespace_at(address)) {
      table.reject(key, fmt::format("has {}, which is taken by {}", text, owner->name));
    }
    if (text != kOutsideAddress) manifest_.outside_addresses.insert(text);
  }

  void add_record(const TomlTable& table) {
    table.require("name");
    if (table.keys().size() != 2) table.reject("name", "needs one of `address`, `cname` and `txt`");
    const std::string name = checked_host(table, "name", table.string("name"));
    if (table.has("address")) {
      const std::string address = table.string("address");
      // A name may also stand for one of the guest's own services.
      if (namespace_at(checked_address(table, "address", address)) == nullptr)
        add_address(table, "address", address);
      append_record(name, "address", address);
    } else if (table.has("cname")) {
      append_record(name, "cname", checked_host(table, "cname", table.string("cname")));
    } else if (table.string("txt").size() > kLongestDnsText) {
      table.reject("txt", fmt::format("is longer than {} bytes", kLongestDnsText));
    } else {
      append_record(name, "txt", table.string("txt"));
    }
  }

  /// After all records, because a host that has none gets one.
  void add_reply(const TomlTable& table) {
    static const std::regex url_pattern("(https?)://([^/:]+)(?::([1-9][0-9]{0,4}))?(/[!-~]*)?");
    table.require("url");
    const std::string url = table.string("url");
    std::smatch parts;
    if (url.size() > 2048 || !std::regex_match(url, parts, url_pattern) ||
        leading_number(parts.str(3)) > UINT16_MAX) {
      table.reject("url", R"(must be such as "https://example.com/path")");
    }
    if (table.has("file") && table.has("body")) table.reject("file", "conflicts with `body`");
    if (table.has("file") && !table.string("file").starts_with('/'))
      table.reject("file", "is a path in the guest, and must start with /");
    const bool is_secure = parts.str(1) == "https";
    const uint64_t port = parts[3].matched ? leading_number(parts.str(3)) : is_secure ? 443 : 80;
    if (secure_by_port_.try_emplace(port, is_secure).first->second != is_secure) {
      table.reject("url", fmt::format("has port {}, which the other scheme uses", port));
    }
    const std::string host = checked_host(table, "url", parts.str(2));
    if (address_number(host) != 0) {
      add_address(table, "url", host);
    } else if (!resolved_.contains(host)) {
      append_record(host, "address", kOutsideAddress);
    }
    std::string headers;
    for (const std::string& line : table.strings("headers")) headers += line + "\r\n";
    replies_ += fmt::format(
        R"({}{{"secure":{},"host":"{}","port":{},"path":{},"method":{},"status":{},"headers":{},)"
        R"("body":{},"file":{}}})",
        replies_.empty() ? "" : ",", is_secure, host, port, json_quote(parts.str(4)),
        json_quote(table.string("method")), table.integer("status", 200, 599).value_or(200),
        json_quote(headers), json_quote(table.string("body")), json_quote(table.string("file")));
  }

  std::string answers() const {
    return fmt::format(R"({{"dns":[{}],"http":[{}]}})", records_, replies_);
  }
  bool has_https() const {
    return std::ranges::any_of(secure_by_port_, [](const auto& port) { return port.second; });
  }

 private:
  static uint32_t checked_address(const TomlTable& table, std::string_view key,
                                  const std::string& text) {
    const uint32_t address = address_number(text);
    if (const uint32_t first = address >> 24; first == 0 || first == 127 || first >= 224) {
      table.reject(key, fmt::format("has \"{}\", which is no unicast IPv4 address", text));
    }
    return address;
  }

  /// In lower case, and without a final dot.
  static std::string checked_host(const TomlTable& table, std::string_view key, std::string name) {
    static const std::regex host_pattern(R"(([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63})");
    if (name.ends_with('.')) name.pop_back();
    std::ranges::transform(name, name.begin(), [](uint8_t c) { return std::tolower(c); });
    if (name.size() > 253 || !std::regex_match(name, host_pattern)) {
      table.reject(key, R"(needs a host name such as "api.example.com")");
    }
    return name;
  }

  const NetworkNamespace* namespace_at(uint32_t address) const {
    const auto found = std::ranges::find(manifest_.namespaces, address, &NetworkNamespace::address);
    return found == manifest_.namespaces.end() ? nullptr : &*found;
  }

  void append_record(const std::string& name, std::string_view type, const std::string& value) {
    if (type != "txt") resolved_.insert(name);
    records_ += fmt::format(R"({}{{"name":"{}","type":"{}","value":{}}})",
                            records_.empty() ? "" : ",", name, type, json_quote(value));
  }

  Manifest& manifest_;
  std::string records_;
  std::string replies_;
  std::set<std::string> resolved_;
  std::map<uint64_t, bool> secure_by_port_;
};

/// For the libraries that bring their own list of authorities, or look for it elsewhere.
void trust_outside(ProcessRecipe& process) {
  for (const char* name : {"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"}) {
    process.environment.try_emplace(name, REPRISE_TRUSTED_AUTHORITIES_PATH);
  }
}

}  // namespace

void read_outside(const TomlTable& top, Manifest& manifest) {
  if (!top.has("outside")) return;
  const TomlTable table = top.table("outside", {"addresses", "dns", "http"});
  const NetworkNamespace space{"outside", address_number(kOutsideAddress)};
  for (const NetworkNamespace& other : manifest.namespaces) {
    if (other.name != space.name && other.address != space.address) continue;
    top.reject("outside", fmt::format("needs the name `outside` and the address {} for itself, and "
                                      "the namespace `{}` has one of them",
                                      kOutsideAddress, other.name));
  }
  OutsideReader reader(manifest);
  for (const std::string& text : table.strings("addresses"))
    reader.add_address(table, "addresses", text);
  for (const TomlTable& record : table.tables("dns", {"name", "address", "cname", "txt"}))
    reader.add_record(record);
  for (const TomlTable& reply :
       table.tables("http", {"url", "method", "status", "headers", "body", "file"})) {
    reader.add_reply(reply);
  }

  if (reader.has_https()) {
    std::ranges::for_each(manifest.services, trust_outside);
    trust_outside(manifest.harness);
  }
  manifest.image.texts[REPRISE_OUTSIDE_ANSWERS_PATH] = reader.answers();
  manifest.image.texts.try_emplace("/etc/resolv.conf",
                                   fmt::format("nameserver {}\n", kOutsideAddress));
  manifest.image.files.push_back({resource_folder() / "outside", kOutsideProgram});
  manifest.services.insert(manifest.services.begin(),
                           {.name = space.name,
                            .command = {kOutsideProgram},
                            .namespace_index = manifest.namespaces.size(),
                            .ready_port = 53});
  manifest.namespaces.push_back(space);
}

}  // namespace reprise
