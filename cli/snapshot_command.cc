#include <fmt/core.h>

#include <memory>

#include "base/log.h"
#include "base/unfinished.h"
#include "cli/commands.h"
#include "cli/shared_arguments.h"
#include "snapshot/snapshot_file.h"
#include "workspace/session.h"

namespace reprise {
namespace {

struct SnapshotArguments {
  std::string target;
  std::string file;
  std::string accel;
};

int create_snapshot(const SnapshotArguments& arguments) {
  const Session session(arguments.target, arguments.accel);
  copy_whole_file(session.snapshot_file(), arguments.file);
  log_info("wrote {}", arguments.file);
  return kExitOk;
}

int describe_snapshot(const std::string& path) {
  const SnapshotFile file(path);
  const Snapshot& snapshot = file.header();
  const TargetSettings& settings = snapshot.settings;
  const auto row = [](std::string_view key, const std::string& value) {
    if (!value.empty()) fmt::print("{:16}{}\n", key, printable(value));
  };
  row("target", settings.name);
  row("component", settings.component);
  row("label", settings.label);
  row("id", file.id());
  row("format version", std::to_string(kSnapshotVersion));
  row("kernel", snapshot.kernel_release);
  row("memory", fmt::format("{} MiB", snapshot.ram.ram_bytes / kMib));
  row("stored pages", fmt::format("{} of {} (the rest are zero)", snapshot.ram.pages.size(),
                                  snapshot.ram.ram_bytes / kPageBytes));
  row("file size", fmt::format("{} bytes", file.file_bytes()));
  row("timeout", fmt::format("{} ms of virtual time", settings.timeout_ns / 1'000'000));
  return kExitOk;
}

int verify_snapshot(const std::string& path) {
  const SnapshotFile file(path);
  file.read_ram();
  const size_t pages = file.header().ram.pages.size();
  fmt::print("{}: ok ({} pages, {} programs)\n", path, pages, file.read_programs().size());
  return kExitOk;
}

}  // namespace

Command snapshot_command() {
  const auto arguments = std::make_shared<SnapshotArguments>();
  const Argument file{"FILE", &arguments->file, "A snapshot file", true};
  return {
      .name = "snapshot",
      .help = "Make and inspect snapshot files",
      .subcommands = {{.name = "create",
                       .help = "Boot a target to its harness entry and save it",
                       .arguments = {{"TARGET", &arguments->target,
                                      "A harness, manifest or bundled name", true},
                                     {"-o,--output", &arguments->file, "The file to write", true},
                                     accel_argument(arguments->accel)},
                       .run = [arguments] { return create_snapshot(*arguments); }},
                      {.name = "info",
                       .help = "Say what a snapshot holds",
                       .arguments = {file},
                       .run = [arguments] { return describe_snapshot(arguments->file); }},
                      {.name = "verify",
                       .help = "Check that a snapshot is whole",
                       .arguments = {file},
                       .run = [arguments] { return verify_snapshot(arguments->file); }}}};
}

}  // namespace reprise
