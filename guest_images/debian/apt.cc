#include "guest_images/debian/apt.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <functional>

#include "base/error.h"
#include "base/log.h"
#include "base/resources.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "model/words.h"

namespace reprise {
namespace {

/// Packages depend on these for their maintainer scripts and service files, which never run here.
/// Calling them installed keeps Perl and systemd out of most images.
constexpr std::string_view kInstallationOnly[] = {
    "adduser", "debconf", "debconf-2.0",    "dpkg",    "init-system-helpers", "lsb-base",
    "passwd",  "ucf",     "sysvinit-utils", "systemd", "systemd-sysv",        "logrotate"};

constexpr char kFetchFailure[] = "Failed to fetch";

/// One try at a download, with one set of package lists.
class Apt {
 public:
  /// With an empty `lists`, the host's are used.
  Apt(const Words& wanted, const fs::path& lists) : scratch_(cache_folder() / "apt") {
    std::string status;
    for (const std::string_view name : kInstallationOnly) {
      if (std::ranges::find(wanted, name) != wanted.end()) continue;
      status += fmt::format(
          "Package: {}\nStatus: install ok installed\nArchitecture: all\nMulti-Arch: foreign\n"
          "Version: 99:999\n\n",
          name);
    }
    write_file(scratch_.path() / "status", bytes_of(status));
    // The host's hooks maintain the host's own caches.
    write_file(scratch_.path() / "config",
               bytes_of("#clear APT::Update::Pre-Invoke;\n#clear APT::Update::Post-Invoke;\n"
                        "#clear APT::Update::Post-Invoke-Success;\n"));
    options_ = {"-c", scratch_.path() / "config"};
    set("Dir::State::status", scratch_.path() / "status");
    set("Dir::State::extended_states", scratch_.path() / "extended_states");
    set("Dir::Cache", scratch_.path());
    set("Debug::NoLocking", "true");
    set("Acquire::Retries", "3");
    set("Acquire::Languages", "none");
    if (!lists.empty()) set("Dir::State::lists", lists);
  }

  void set(std::string_view option, const std::string& value) {
    options_.insert(options_.end(), {"-o", fmt::format("{}={}", option, value)});
  }

  CommandResult run(Words command, const fs::path& folder = {}) const {
    command.insert(command.begin() + 1, options_.begin(), options_.end());
    return run_command({.command = command, .environment = {"LC_ALL=C"}, .folder = folder});
  }

 private:
  TemporaryFolder scratch_;
  Words options_;
};

std::string apt_complaint(const CommandResult& result) {
  return fmt::format("{}{}", last_lines(result.output, 8), last_lines(result.errors, 8));
}

/// Returns the result of the last try.
CommandResult try_with_any_lists(const Words& wanted,
                                 const std::function<CommandResult(Apt&)>& attempt) {
  if (!find_on_path("apt-get")) {
    throw HostError("cannot find apt-get, through which guests get their kernel and packages");
  }
  Apt with_host_lists(wanted, {});
  if (CommandResult result = attempt(with_host_lists); result.exit_code == 0) return result;

  const fs::path lists = cache_folder() / "apt/lists";
  fs::create_directories(lists / "partial");
  const Fd lock =
      Fd::checked(::open(lists.c_str(), O_RDONLY | O_CLOEXEC), "open " + lists.string());
  ::flock(lock.get(), LOCK_EX);
  log_info("fetching package lists into the cache");
  Apt with_own_lists(wanted, lists);
  // One broken source fails the update, though the others may hold all that is needed.
  const CommandResult update = with_own_lists.run({"apt-get", "-qq", "update"});
  CommandResult result = attempt(with_own_lists);
  if (update.errors.find(kFetchFailure) != std::string::npos)
    result.errors += last_lines(update.errors, 4);
  return result;
}

}  // namespace

void download_package_behind(const std::string& meta_package, const fs::path& folder) {
  const CommandResult result = try_with_any_lists({}, [&](Apt& apt) {
    constexpr std::string_view kDepends = "  Depends: ";
    CommandResult depends = apt.run({"apt-cache", "depends", meta_package});
    for (const std::string_view line : split_text(depends.output, '\n')) {
      if (!line.starts_with(kDepends)) continue;
      return apt.run({"apt-get", "-qq", "download", std::string(line.substr(kDepends.size()))},
                     folder);
    }
    depends.exit_code = 1;
    return depends;
  });
  if (result.exit_code == 0) return;
  throw HostError(
      fmt::format("cannot download {}; apt needs a Debian 12 source that it can reach:\n{}",
                  meta_package, apt_complaint(result)));
}

void download_with_dependencies(const Words& names, const fs::path& folder) {
  fs::create_directories(folder / "partial");
  const CommandResult result = try_with_any_lists(names, [&](Apt& apt) {
    apt.set("Dir::Cache::archives", folder);
    // Otherwise an unknown name with "." or "+" in it is taken for a regular expression.
    apt.set("APT::Cmd::Pattern-Only", "true");
    Words command = {"apt-get", "-qq", "install", "--download-only", "--no-install-recommends"};
    command.insert(command.end(), names.begin(), names.end());
    return apt.run(command);
  });
  if (result.exit_code == 0) return;
  if (result.errors.find(kFetchFailure) != std::string::npos) {
    throw HostError("cannot download the packages:\n" + apt_complaint(result));
  }
  for (const std::string& name : names) {
    if (result.errors.find("Unable to locate package " + name + '\n') != std::string::npos) {
      throw UsageError(
          fmt::format("apt knows no package `{}`; `apt-cache search` finds names", name));
    }
  }
  throw UsageError("apt cannot provide the packages:\n" + apt_complaint(result));
}

}  // namespace reprise
