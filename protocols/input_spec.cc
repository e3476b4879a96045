#include "protocols/input_spec.h"

#include "base/error.h"
#include "base/text.h"
#include "protocols/input_keys.h"

namespace reprise {
namespace {

using enum Json::Kind;

void check_key(const Json& member) {
  constexpr const char* kKindNames[] = {"",         "",         "true or false", "a whole number",
                                        "a string", "an array", "a table"};
  std::string known;
  for (const InputKey& key : kInputKeys) {
    known.append(" ").append(key.name);
    if (key.name != member.key) continue;
    if (key.kind == member.kind && (key.kind != number || to_number(member.text))) return;
    throw UsageError(member.key + " must be " + kKindNames[static_cast<int>(key.kind)]);
  }
  throw UsageError("unknown key \"" + member.key + "\"; the keys are:" + known);
}

/// `names` lists the enumerators in order.
template <typename Enum>
Enum chosen(const Json& setting, std::string_view names, Enum fallback) {
  if (!setting) return fallback;
  std::string_view rest = names;
  for (int index = 0; !rest.empty(); ++index) {
    if (take_until(rest, ", ") == setting.text) return static_cast<Enum>(index);
  }
  throw UsageError(setting.key + " \"" + setting.text + "\" is not one of " + std::string(names));
}

Transport transport_of(const Json& table, Protocol protocol) {
  const Json& command = table["command"];
  if (!!table["port"] + !!table["socket"] + !command.children.empty() != 1) {
    throw UsageError("give exactly one of port, socket and command");
  }
  if (table["socket"]) return Transport::unix_socket;
  for (const Json& word : command) {
    if (contains(word.text, "@@")) return Transport::file;
  }
  if (!table["port"]) return Transport::standard_input;
  return chosen(table["transport"], "tcp, udp",
                protocol == Protocol::dns ? Transport::udp : Transport::tcp);
}

}  // namespace

InputSpec::InputSpec(std::string json) : text_(std::move(json)), table(Json::parse(text_)) {
  if (table.kind != object) throw UsageError("not a table, or nested too deeply");
  for (const Json& member : table) check_key(member);

  protocol = chosen(table["protocol"],
                    "raw, lines, http, dns, smtp, jsonrpc, json, yaml, protobuf, binary",
                    table["openapi"] ? Protocol::http : Protocol::raw);
  transport = transport_of(table, protocol);
  const bool dns_on_stream = protocol == Protocol::dns &&
                             (transport == Transport::tcp || transport == Transport::unix_socket);
  prefix = chosen(table["prefix"], "none, u16be, u16le, u32be, u32le, varint, content-length",
                  dns_on_stream ? Prefix::u16be : Prefix::none);
  const double port_number = table["port"].number(1);
  if (port_number < 1 || port_number > UINT16_MAX) throw UsageError("port must be 1 to 65535");
  port = static_cast<uint16_t>(port_number);

  const auto flag = [&](std::string_view key, bool fallback) {
    return table[key] ? table[key].is_true() : fallback;
  };
  greeting = flag("greeting", protocol == Protocol::smtp);
  server_errors = flag("server_errors", !!table["openapi"]);
  contract = flag("contract", false);
  if ((contract || table["headers"]) && !table["openapi"])
    throw UsageError("contract and headers need openapi");
  for (const Json& header : table["headers"]) {
    if (header.kind != Json::Kind::string || header.key.empty() ||
        header.key.find_first_of(" :\r\n") != kNowhere ||
        header.text.find_first_of("\r\n") != kNowhere) {
      throw UsageError("each of headers must be a name with one line of text");
    }
  }
  const auto milliseconds = [&](std::string_view key, uint64_t fallback) {
    const uint64_t value = to_number(table[key].text).value_or(fallback);
    if (value > 600'000) throw UsageError(std::string(key) + " must be at most 600000");
    return value;
  };
  start_ms = milliseconds("start_ms", 30'000);
  reply_ms = milliseconds("reply_ms", 1000);
  quiet_ms = milliseconds("quiet_ms", 0);

  layout = Layout(table["field"]);
  if ((protocol == Protocol::binary) == layout.fields().empty()) {
    throw UsageError("protocol = \"binary\" and [[input.field]] tables go together");
  }
  if (!table["descriptor_set"] != !table["message"]) {
    throw UsageError("descriptor_set and message go together");
  }
  if (table["openapi"] && (protocol != Protocol::http || !table["openapi"]["paths"] ||
                           !table["openapi"]["openapi"].text.starts_with('3'))) {
    throw UsageError(
        "openapi needs protocol = \"http\" and an OpenAPI 3 or Swagger 2.0 file with paths");
  }
  if ((table["tls"].is_true() || table["tls_certificate"]) && transport != Transport::tcp &&
      transport != Transport::unix_socket) {
    throw UsageError("TLS needs a TCP port or a socket");
  }
  const Json& code = table["reply_code"];
  if (code && !(to_number(code.at(0).text) && to_number(code.at(1).text))) {
    throw UsageError("reply_code must be [offset, size]");
  }
  for (const Json& rule : table["capture"]) {
    if (rule.at(0).text.empty() || rule.at(1).text.empty()) {
      throw UsageError("capture." + rule.key + " must be [text before, text after]");
    }
  }
}

bool InputSpec::takes_whole_input() const {
  const bool is_document =
      prefix == Prefix::none && (protocol == Protocol::raw || protocol == Protocol::json ||
                                 protocol == Protocol::yaml || protocol == Protocol::protobuf);
  return transport == Transport::file || (transport == Transport::standard_input && is_document);
}

}  // namespace reprise
