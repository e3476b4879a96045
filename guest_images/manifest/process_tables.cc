#include <arpa/inet.h>

#include <charconv>

#include "base/error.h"
#include "guest_images/manifest/tables.h"
#include "protocols/input_keys.h"

namespace reprise {
namespace {

constexpr size_t kMaxNamespaces = 250;

void read_address(const TomlTable& table, NetworkNamespace& space) {
  const std::string text = table.string("address");
  const size_t slash = text.find('/');
  in_addr address{};
  bool valid = inet_pton(AF_INET, text.substr(0, slash).c_str(), &address) == 1;
  if (slash != std::string::npos) {
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(&text[slash + 1], end, space.prefix_length);
    valid &= error == std::errc() && stop == end;
  }
  space.address = ntohl(address.s_addr);
  const uint32_t first_octet = space.address >> 24;
  if (!valid || first_octet == 0 || first_octet == 127 || first_octet >= 224 ||
      space.prefix_length < 8 || space.prefix_length > 24) {
    table.reject("address", R"(must be a unicast address such as "10.0.0.1", with /8 to /24)");
  }
}

void read_namespaces(const TomlTable& top, std::vector<NetworkNamespace>& spaces) {
  for (const TomlTable& table : top.tables("namespace", {"name", "address"})) {
    if (spaces.size() > kMaxNamespaces) table.reject("name", "is one namespace too many");
    table.require("name");
    NetworkNamespace space{table.string("name"), 0x0a000000 + static_cast<uint32_t>(spaces.size())};
    check_plain_name(table, "name", space.name);
    if (table.has("address")) read_address(table, space);
    if (spaces.size() == 1) {
      spaces[0].address = (space.address & 0xffffff00) | 254;
      spaces[0].prefix_length = space.prefix_length;
    }
    for (const NetworkNamespace& other : spaces) {
      if (other.name == space.name) table.reject("name", "is taken");
      if (other.address == space.address) table.reject("address", "is taken by " + other.name);
    }
    spaces.push_back(space);
  }
}

size_t read_namespace_index(const TomlTable& table, const Manifest& manifest) {
  const std::string name = table.string("namespace", manifest.namespaces[0].name);
  Words names;
  for (const NetworkNamespace& space : manifest.namespaces) {
    if (space.name == name) return names.size();
    names.push_back(space.name);
  }
  table.reject("namespace", "names no [[namespace]]; " + suggestion_for(name, names));
}

ProcessRecipe read_process(const TomlTable& table, const Manifest& manifest) {
  ProcessRecipe process{.command = table.command("command"),
                        .user = table.string("user", "root"),
                        .folder = path_in_guest(table, "folder", table.string("folder", "/")),
                        .namespace_index = read_namespace_index(table, manifest)};
  check_plain_name(table, "user", process.user);
  const TomlTable environment = table.table("env");
  for (const std::string& key : environment.keys()) {
    check_plain_name(environment, key, key);
    process.environment[key] = environment.string(key);
  }
  return process;
}

ProcessRecipe read_service(const TomlTable& table, const Manifest& manifest) {
  ProcessRecipe service = read_process(table, manifest);
  service.may_exit = table.boolean("may_exit", false);
  service.setup = table.commands("setup");
  if (service.setup.empty() || table.has("ready")) table.require("command");
  const fs::path program = service.command.empty() ? service.setup[0][0] : service.command[0];
  service.name = table.string("name", program.filename().native());
  for (const std::string& text : table.strings("private")) {
    const fs::path shared = path_in_guest(table, "private", text);
    if (!shared.has_relative_path()) table.reject("private", "cannot have the root folder");
    check_plain_name(table, "name", service.name);
    service.private_folders.push_back(shared / ("." + service.name));
  }

  const TomlTable ready = table.table("ready", {"port", "file", "command"});
  if (ready.keys().size() > 1) table.reject("ready", "must have only one key");
  service.ready_port = ready.integer("port", 1, UINT16_MAX).value_or(0);
  if (ready.has("file")) service.ready_file = path_in_guest(ready, "file", ready.string("file"));
  service.ready_command = ready.command("command");
  return service;
}

/// Only its keys are checked here, where their lines are known.
TomlTable input_table_of(const TomlTable& top) {
  Words keys = {"namespace"};
  for (const InputKey& key : kInputKeys) keys.emplace_back(key.name);
  TomlTable input = top.table("input", keys);
  input.tables("field", {std::begin(kFieldKeys), std::end(kFieldKeys)});
  return input;
}

void read_harness_or_input(const TomlTable& top, Manifest& manifest) {
  if (top.has("test") && (top.has("harness") || top.has("input"))) {
    top.reject("test", "conflicts with [harness] and [input]; keep one of them");
  }
  if (top.has("input")) {
    if (top.has("harness")) top.reject("input", "conflicts with [harness]; keep one of them");
    const TomlTable input = input_table_of(top);
    TomlValue for_driver = input.value();
    std::erase_if(for_driver.items, [](const TomlValue& item) { return item.key == "namespace"; });
    manifest.input_json = json_of(for_driver);
    manifest.harness.namespace_index = read_namespace_index(input, manifest);
  } else if (top.has("harness") || top.has("test")) {
    const TomlTable table = top.table(top.has("test") ? "test" : "harness",
                                      {"command", "env", "user", "folder", "namespace"});
    table.require("command");
    manifest.harness = read_process(table, manifest);
    if (top.has("test")) manifest.settings.take_no_input();
  } else {
    throw UsageError(manifest.file.string() +
                     ": nothing receives the input; add a [harness] or an [input] table");
  }
  manifest.harness.name = "harness";
}

}  // namespace

void read_processes(const TomlTable& top, Manifest& manifest) {
  read_namespaces(top, manifest.namespaces);
  for (const auto& table :
       top.tables("service", {"name", "command", "env", "user", "folder", "namespace", "setup",
                              "may_exit", "ready", "private"})) {
    manifest.services.push_back(read_service(table, manifest));
  }
  read_harness_or_input(top, manifest);
}

}  // namespace reprise
