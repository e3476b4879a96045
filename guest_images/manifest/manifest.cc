#include "guest_images/manifest/manifest.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/user_file.h"
#include "guest_images/manifest/extension.h"
#include "guest_images/manifest/outside.h"
#include "guest_images/manifest/variants.h"
#include "model/one_vcpu.h"
#include "protocols/input_keys.h"

namespace reprise {
namespace {

constexpr uint64_t kNsPerMs = 1'000'000;
constexpr uint64_t kLongestLimitMs = 1'000ULL * 3600 * 24 * 365;
constexpr size_t kMaxNamespaces = 250;

bool is_plain_name(std::string_view name) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<uint8_t>(c)) != 0 || c == '-' || c == '_' || c == '.' ||
           c == '+';
  };
  return !name.empty() && name[0] != '-' && std::ranges::all_of(name, is_plain);
}

void check_plain_name(const TomlTable& table, std::string_view key, std::string_view name) {
  if (is_plain_name(name)) return;
  table.reject(key, fmt::format("has \"{}\", but a name is letters, digits and _ . + -", name));
}

Words plain_names(const TomlTable& table, std::string_view key) {
  Words names = table.strings(key);
  for (const std::string& name : names) check_plain_name(table, key, name);
  return names;
}

/// Checks `text`, which stands at `key`.
std::string path_in_guest(const TomlTable& table, std::string_view key, const std::string& text) {
  if (!text.starts_with('/') || text.find('\0') != std::string::npos) {
    table.reject(key, fmt::format("names \"{}\", but a path in the guest must start with /", text));
  }
  return fs::path(text).lexically_normal();
}

void read_identity(const TomlTable& top, Manifest& manifest) {
  TargetSettings& settings = manifest.settings;
  settings.name = top.string("name", default_target_name(manifest.file));
  settings.component = top.string("component", settings.name);
  settings.label = top.string("label");
  if (top.has("label") && settings.label != "real" && settings.label != "reference") {
    top.reject("label", R"(must be "real" or "reference")");
  }
  manifest.seeds = top.host_paths("seeds");
  manifest.dictionaries = top.host_paths("dictionary");
}

/// Comes before the check for unknown keys, which would only suggest another spelling.
void refuse_several_vcpus(const TomlTable& top) {
  for (const TomlTable& table : {top, top.table("machine")}) {
    for (const TomlValue& item : table.value().items) {
      const bool is_count = item.key == "vcpus" || item.type == TomlValue::Type::integer;
      if (names_cpu_count(item.key) && is_count && item.text != "1") {
        table.reject(item.key, fmt::format("must be 1: {}", kWhyOneVcpu));
      }
    }
  }
}

void read_machine_and_limits(const TomlTable& top, Manifest& manifest) {
  TargetSettings& settings = manifest.settings;
  const TomlTable machine = top.table("machine", {"memory_mib", "vcpus", "kvm"});
  manifest.has_kvm = machine.boolean("kvm", false);
  manifest.sets_memory = machine.has("memory_mib");
  settings.memory_mib = machine.integer("memory_mib", 128, 8192).value_or(settings.memory_mib);
  const TomlTable limits =
      top.table("limits", {"timeout_ms", "idle_limit_ms", "boot_limit_ms", "max_input_bytes"});
  const auto read_time = [&](std::string_view key, uint64_t& time_ns) {
    if (const auto ms = limits.integer(key, 1, kLongestLimitMs)) time_ns = *ms * kNsPerMs;
  };
  read_time("timeout_ms", settings.timeout_ns);
  read_time("idle_limit_ms", settings.idle_limit_ns);
  read_time("boot_limit_ms", settings.boot_limit_ns);
  settings.max_input_bytes = limits.integer("max_input_bytes", 1, REPRISE_MAX_INPUT_BYTES)
                                 .value_or(settings.max_input_bytes);
}

void read_disks(const TomlTable& top, std::vector<DiskRecipe>& disks) {
  for (const TomlTable& table : top.tables("disk", {"path", "size_mib"})) {
    table.require("path");
    if (disks.size() == REPRISE_MAX_DISKS) table.reject("path", "is one disk too many");
    DiskRecipe disk{path_in_guest(table, "path", table.string("path") + "/")};
    if (disk.path.find_first_not_of('/') == std::string::npos) disk.path = "/";
    // Below this, ext4 has no room for a journal.
    disk.size_mib = table.integer("size_mib", 8, 65536).value_or(disk.size_mib);
    Words taken = {"/dev", "/proc", "/sys", "/reprise"};
    for (const DiskRecipe& other : disks) taken.push_back(other.path);
    for (const std::string& other : taken) {
      if (disk.path.starts_with(other + "/") || (other + "/").starts_with(disk.path)) {
        table.reject("path", fmt::format("cannot be mounted, because it overlaps {}", other));
      }
    }
    disk.path.pop_back();
    disks.push_back(disk);
  }
}

void read_registry_programs(const TomlTable& table, ImageRecipe& image) {
  const TomlTable conda = table.table("conda");
  for (const std::string& package : conda.keys()) {
    std::string without_signs = package;
    std::erase(without_signs, '=');
    if (!is_plain_name(without_signs)) {
      conda.reject(package, R"(must be "NAME", "NAME=VERSION" or "NAME=VERSION=BUILD")");
    }
    image.conda[package] = plain_names(conda, package);
  }
  const TomlTable go = table.table("go");
  for (const std::string& key : go.keys()) {
    const fs::path module = go.host_path(key, key);
    std::error_code unreadable;
    if (!fs::exists(module / "go.mod", unreadable))
      go.reject(key, "must be a folder with a go.mod");
    image.go.push_back({module, path_in_guest(go, key, go.string(key))});
  }
}

ImageRecipe read_image_recipe(const TomlTable& top) {
  const TomlTable table =
      top.table("image", {"root", "domain", "libvirt_uri", "packages", "modules", "users",
                          "programs", "files", "text", "conda", "go"});
  ImageRecipe image{.domain = table.string("domain"),
                    .libvirt_uri = table.string("libvirt_uri"),
                    .packages = plain_names(table, "packages"),
                    .modules = plain_names(table, "modules"),
                    .users = plain_names(table, "users")};
  image.programs = plain_names(table, "programs");
  if (table.has("root")) image.root = table.host_path("root", table.string("root"));
  if (table.has("root") && table.has("domain")) table.reject("domain", "conflicts with `root`");
  const TomlTable files = table.table("files");
  for (const std::string& key : files.keys()) {
    if (files.value().find(key)->type == TomlValue::Type::table) {
      files.reject(key, "must be a string; a host path with a dot in it needs quotes");
    }
    image.files.push_back(
        {files.host_path(key, key), path_in_guest(files, key, files.string(key))});
  }
  const TomlTable texts = table.table("text");
  for (const std::string& key : texts.keys()) {
    image.texts[path_in_guest(texts, key, key)] = texts.string(key);
  }
  read_registry_programs(table, image);
  return image;
}

BuildRecipe read_build_recipe(const TomlTable& table) {
  table.require("output");
  BuildRecipe build{.output = path_in_guest(table, "output", table.string("output")),
                    .sources = table.host_paths("sources"),
                    .flags = table.strings("flags"),
                    .instrument = table.boolean("instrument", true),
                    .folder = table.folder_of(table.value())};
  if (build.output.ends_with('/')) table.reject("output", "must name a file");
  if (table.has("cargo")) {
    build.cargo_manifest = table.host_path("cargo", table.string("cargo"));
    if (table.has("sources")) table.reject("sources", "conflicts with `cargo`");
    if (!build.instrument) table.reject("instrument", "must be true with `cargo`");
  } else if (build.sources.empty()) {
    table.reject("sources", "must name at least one file");
  }
  return build;
}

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

std::vector<FaultKind> read_fault_kinds(const TomlTable& table) {
  std::vector<FaultKind> kinds;
  for (const std::string& name : table.strings("kinds")) {
    if (const std::optional<FaultKind> kind = fault_named(name)) {
      kinds.push_back(*kind);
      continue;
    }
    Words names;
    for (int known = REPRISE_KILL; known < REPRISE_ACTION_COUNT; ++known) {
      names.emplace_back(fault_name(static_cast<FaultKind>(known)));
    }
    table.reject("kinds",
                 fmt::format("has the unknown fault `{}`; {}", name, suggestion_for(name, names)));
  }
  return kinds;
}

void choose_fault_processes(const TomlTable& table, Manifest& manifest) {
  Words names;
  for (const ProcessRecipe& service : manifest.services) {
    if (!service.command.empty()) names.push_back(service.name);
  }
  Words chosen = names.empty() ? Words{manifest.harness.name} : names;
  if (table.has("processes")) chosen = table.strings("processes");
  names.push_back(manifest.harness.name);
  for (const std::string& name : chosen) {
    if (std::ranges::find(names, name) == names.end()) {
      table.reject("processes", fmt::format("has `{}`, which is no service; {}", name,
                                            suggestion_for(name, names)));
    }
    for (ProcessRecipe& service : manifest.services) service.suffers_faults |= service.name == name;
    manifest.harness.suffers_faults |= manifest.harness.name == name;
  }
}

/// What the manifest lacks for this kind of fault, if anything.
std::string_view lacking_for(FaultKind kind, const Manifest& manifest) {
  if (kind == REPRISE_TRUNCATE_FILE || kind == REPRISE_CORRUPT_FILE) {
    return manifest.settings.fault_files.empty() ? "`files`" : "";
  }
  if (kind >= REPRISE_DROP_PACKET && kind <= REPRISE_GROUP_PARTITION) {
    return manifest.namespaces.size() == 1 ? "a [[namespace]]" : "";
  }
  if (kind == REPRISE_FAIL_IOCTL || kind == REPRISE_KILL_VCPU) {
    return manifest.has_kvm ? "" : "`kvm = true` in [machine]";
  }
  return kind == REPRISE_POWER_CUT && manifest.disks.empty() ? "a [[disk]]" : "";
}

void read_faults(const TomlTable& top, Manifest& manifest) {
  const TomlTable table = top.table("faults", {"kinds", "processes", "files"});
  TargetSettings& settings = manifest.settings;
  settings.faults = read_fault_kinds(table);
  for (const std::string& path : table.strings("files")) {
    settings.fault_files.push_back(path_in_guest(table, "files", path));
  }
  for (const FaultKind kind : settings.faults) {
    if (const std::string_view lack = lacking_for(kind, manifest); !lack.empty()) {
      table.reject("kinds", fmt::format("has `{}`, which needs {}", fault_name(kind), lack));
    }
  }
  if (!settings.faults.empty()) choose_fault_processes(table, manifest);
}

void read_report_policy(const TomlTable& top, ReportPolicy& policy) {
  constexpr uint64_t kMostFixDays = 36500;
  const TomlTable table =
      top.table("report", {"min_lines", "min_branches", "exclude", "fix_days", "stand_ins"});
  policy.min_lines = table.integer("min_lines", 0, 100).value_or(0);
  policy.min_branches = table.integer("min_branches", 0, 100).value_or(0);
  policy.exclude = table.strings("exclude");
  const TomlTable fix_days = table.table("fix_days", {"P0", "P1", "P2", "P3"});
  for (auto& [severity, days] : policy.fix_days) {
    days = fix_days.integer(severity, 0, kMostFixDays).value_or(days);
  }
  const TomlTable stand_ins = table.table("stand_ins");
  for (const std::string& name : stand_ins.keys()) {
    if (!stand_ins.string(name).empty()) policy.stand_ins[name] = stand_ins.string(name);
  }
}

/// Takes ",without=OPERATIONS" out of `variant`, unless the manifest has a variable of that name.
std::string take_dropped_operations(std::string& variant, const TomlValue& document) {
  constexpr std::string_view kSetting = ",without=";
  const TomlValue* variables = document.find("variables");
  if (variables != nullptr && variables->find("without") != nullptr) return "";
  std::string names;
  for (size_t start = 0; (start = variant.find(kSetting)) != std::string::npos;) {
    const std::string setting = variant.substr(start, variant.find(',', start + 1) - start);
    names += (names.empty() ? "" : "+") + setting.substr(kSetting.size());
    variant.erase(start, setting.size());
  }
  return names;
}

}  // namespace

std::string default_target_name(const fs::path& file) {
  if (!has_name_ignoring_case(file, "target.toml")) return file.stem();
  return fs::absolute(file).lexically_normal().parent_path().filename();
}

Manifest read_manifest(const fs::path& file, std::string variant, const fs::path& program_folder) {
  TomlValue document = read_extended_manifest(file, program_folder);
  const std::string dropped = take_dropped_operations(variant, document);
  document = select_variant(file, std::move(document), variant);
  refuse_several_vcpus(TomlTable(file, document, "the manifest", {}));
  const TomlTable top(file, document, "the manifest",
                      {"name",      "component", "label",   "seeds", "dictionary", "machine",
                       "disk",      "limits",    "image",   "build", "harness",    "test",
                       "service",   "namespace", "faults",  "input", "report",     "outside",
                       "variables", "variants",  "extends", "with"});
  Manifest manifest{.file = file};
  read_identity(top, manifest);
  read_machine_and_limits(top, manifest);
  read_disks(top, manifest.disks);
  manifest.image = read_image_recipe(top);
  for (const auto& table :
       top.tables("build", {"output", "sources", "cargo", "flags", "instrument"})) {
    manifest.builds.push_back(read_build_recipe(table));
  }
  read_namespaces(top, manifest.namespaces);
  for (const auto& table :
       top.tables("service", {"name", "command", "env", "user", "folder", "namespace", "setup",
                              "may_exit", "ready", "private"})) {
    manifest.services.push_back(read_service(table, manifest));
  }
  read_harness_or_input(top, manifest);
  if (!dropped.empty()) manifest.harness.environment[kWithoutVariable] = dropped;
  read_faults(top, manifest);
  read_outside(top, manifest);
  read_report_policy(top, manifest.report);
  return manifest;
}

}  // namespace reprise
