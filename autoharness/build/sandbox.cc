#include "autoharness/build/sandbox.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <fstream>
#include <future>
#include <map>
#include <random>
#include <thread>

#include "autoharness/tree.h"
#include "base/anonymous_files.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/resources.h"
#include "base/subprocess.h"

namespace reprise::source {
namespace {

constexpr uint32_t kDefaultBuildSeconds = 1200;
constexpr uint32_t kDefaultBuildMemoryMib = 4096;
constexpr size_t kMostProcesses = 1024;
constexpr off_t kMostOutputBytes = 64 << 20;
constexpr int kWatchPeriodMs = 200;
constexpr const char* kInnerBox = "/src";
constexpr const char* kInnerReprise = "/opt/reprise/reprise";
constexpr const char* kInnerResources = "/opt/reprise/lib/reprise";

struct FamilyUsage {
  size_t processes = 0;
  uint64_t resident_bytes = 0;
};

/// Of a process and all below it. An address-space limit would bind each process alone, and would
/// stop any program with AddressSanitizer that a build runs.
FamilyUsage usage_of_family(int root) {
  constexpr size_t kParentField = 1;
  constexpr size_t kResidentField = 21;
  std::multimap<int, std::pair<int, uint64_t>> children;
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc", gone)) {
    const int pid = std::atoi(entry.path().filename().c_str());
    std::string text;
    if (pid == 0 || !std::getline(std::ifstream(entry.path() / "stat"), text, '\0')) continue;
    const Words fields = split(text.substr(text.rfind(')') + 1), " ");
    if (fields.size() <= kResidentField) continue;
    children.insert({pid == root ? -1 : std::stoi(fields[kParentField]),
                     {pid, std::stoull(fields[kResidentField]) * ::getpagesize()}});
  }
  FamilyUsage usage;
  for (std::vector<int> parents = {-1}; !parents.empty();) {
    const auto [first, last] = children.equal_range(parents.back());
    parents.pop_back();
    for (auto child = first; child != last; ++child) {
      ++usage.processes;
      usage.resident_bytes += child->second.second;
      parents.push_back(child->second.first);
    }
    children.erase(first, last);
  }
  return usage;
}

/// Waits for a child's end, or until it passes a limit, which it then names.
std::string watch(int pid, const Fd& output, const proto::SourceOptions& options) {
  const auto deadline =
      std::chrono::steady_clock::now() + std::chrono::seconds(options.build_seconds());
  const Fd process = Fd::checked(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)), "pidfd_open");
  for (pollfd ended{process.get(), POLLIN, 0}; ::poll(&ended, 1, kWatchPeriodMs) <= 0;) {
    if (std::chrono::steady_clock::now() > deadline) {
      return fmt::format("{} s (--build-time)", options.build_seconds());
    }
    const FamilyUsage usage = usage_of_family(pid);
    if (usage.resident_bytes >> 20 > options.build_memory_mib()) {
      return fmt::format("{} MiB of memory (--build-memory)", options.build_memory_mib());
    }
    if (usage.processes > kMostProcesses) return fmt::format("{} processes", kMostProcesses);
    if (::lseek(output.get(), 0, SEEK_END) > kMostOutputBytes) {
      return fmt::format("{} MiB of output", kMostOutputBytes >> 20);
    }
  }
  return "";
}

std::string container_engine(const std::string& wanted) {
  if (!is_any_of(wanted, {"", "docker", "podman"})) {
    throw UsageError(fmt::format("the container engine is docker or podman, not {}", wanted));
  }
  for (const char* engine : {"podman", "docker"}) {
    if ((wanted.empty() || wanted == engine) && find_on_path(engine)) return engine;
  }
  throw UsageError(fmt::format("cannot find {}, which building in an image needs",
                               wanted.empty() ? "podman or docker" : wanted));
}

}  // namespace

fs::path reprise_program() {
  const fs::path prefix = resource_folder().parent_path().parent_path();
  for (const fs::path& folder : {own_executable().parent_path(), prefix, prefix / "bin"}) {
    if (fs::is_regular_file(folder / "reprise")) return folder / "reprise";
  }
  throw HostError("cannot find reprise near " + own_executable().string());
}

Sandbox::Sandbox(const fs::path& box, std::string name, proto::SourceOptions options)
    : box_(fs::canonical(box)), name_(std::move(name)), options_(std::move(options)) {
  if (options_.build_seconds() == 0) options_.set_build_seconds(kDefaultBuildSeconds);
  if (options_.build_memory_mib() == 0) options_.set_build_memory_mib(kDefaultBuildMemoryMib);
  if (options_.jobs() == 0) options_.set_jobs(std::max(1U, std::thread::hardware_concurrency()));
  fs::create_directories(tree());

  constexpr std::string_view kWaysOut =
      "A repository's build runs its code, so it needs a sandbox: install bubblewrap, or name a "
      "Docker or Podman image with --image. If you trust the repository, say so with --trust";
  if (!options_.image().empty()) {
    if (options_.image().starts_with('-')) throw UsageError(options_.image() + " is no image");
    kind_ = container_engine(options_.container_engine());
  } else if (options_.trusted()) {
    kind_ = "none";
  } else if (find_on_path("bwrap")) {
    kind_ = "bubblewrap";
  } else {
    throw UsageError(fmt::format("cannot find bwrap. {}", kWaysOut));
  }
  if (const Finished tried = run({inner_reprise(), "cc", "--version"}); !tried.ok()) {
    if (kind_ == "none") throw HostError("cannot run the compiler: " + first_error(tried.output));
    throw UsageError(fmt::format(
        "cannot run the compiler in {}: {}. {}", kind_, first_error(tried.output),
        kind_ == "bubblewrap" ? kWaysOut : "The image needs the packages that Reprise needs"));
  }
}

fs::path Sandbox::inner_tree() const {
  return kind_ == "none" ? tree() : fs::path(kInnerBox) / name_;
}

fs::path Sandbox::inner_reprise() const {
  return kind_ == "none" ? reprise_program() : kInnerReprise;
}

fs::path Sandbox::inner_resources() const {
  return kind_ == "none" ? resource_folder() : kInnerResources;
}

Words Sandbox::bubblewrap_prefix() const {
  // Its first process inside shows its own environment in /proc, so that must be empty too.
  Words words = {"env", "-i", *find_on_path("bwrap")};
  append(words, split("--unshare-all --unshare-user --disable-userns --cap-drop ALL "
                      "--die-with-parent --new-session --hostname build --proc /proc --dev /dev",
                      " "));
  for (const char* path : {"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives",
                           "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d",
                           "/etc/os-release", "/etc/debian_version"}) {
    append(words, Words{"--ro-bind-try", path, path});
  }
  // Such as /usr/local/etc, and a home that lies below /usr.
  const char* home = std::getenv("HOME");
  for (const std::string path : {"/usr/local/etc", "/usr/etc", home != nullptr ? home : ""}) {
    if (path.starts_with("/usr/") && !is_any_of(path, {"/usr/sbin", "/usr/bin"}) &&
        fs::is_directory(path)) {
      append(words, Words{"--tmpfs", path, "--remount-ro", path});
    }
  }
  const std::string scratch_bytes = std::to_string(uint64_t{options_.build_memory_mib()} << 18);
  for (const char* path : {"/tmp", "/dev/shm"}) {
    append(words, Words{"--size", scratch_bytes, "--tmpfs", path});
  }
  append(words, Words{"--ro-bind", reprise_program(), kInnerReprise, "--ro-bind", resource_folder(),
                      kInnerResources, "--bind", box_, kInnerBox, "--remount-ro", "/dev",
                      "--remount-ro", "/", "--chdir", inner_tree(), "--"});
  return words;
}

Words Sandbox::container_prefix(const std::string& container) const {
  if (contains(box_.native(), ":")) {
    throw UsageError(box_.string() + ": a container cannot mount a path with a colon");
  }
  const uint32_t mib = options_.build_memory_mib();
  Words words = {kind_,
                 "run",
                 "--rm",
                 "--name=" + container,
                 "--network=none",
                 "--read-only",
                 "--cap-drop=ALL",
                 "--security-opt=no-new-privileges",
                 fmt::format("--memory={}m", mib),
                 fmt::format("--memory-swap={}m", mib),
                 fmt::format("--pids-limit={}", kMostProcesses),
                 fmt::format("--user={}:{}", ::getuid(), ::getgid()),
                 fmt::format("--tmpfs=/tmp:exec,size={}m", mib / 4),
                 fmt::format("--volume={}:{}", box_.native(), kInnerBox),
                 fmt::format("--volume={}:{}:ro", reprise_program().native(), kInnerReprise),
                 fmt::format("--volume={}:{}:ro", resource_folder().native(), kInnerResources),
                 "--workdir=" + inner_tree().string(),
                 "--entrypoint=timeout"};
  if (kind_ == "podman") words.emplace_back("--http-proxy=false");
  if (kind_ == "podman" && ::getuid() != 0) words.emplace_back("--userns=keep-id");
  // The limit inside ends the container even if we are killed.
  append(words,
         Words{options_.image(), "--signal=KILL", std::to_string(options_.build_seconds() + 10)});
  return words;
}

Finished Sandbox::run(const Words& command, const Words& environment) const {
  const bool is_container = !options_.image().empty();
  const std::string container = "reprise-" + hex64(mix64(std::random_device()()));
  Words words = is_container      ? container_prefix(container)
                : kind_ == "none" ? Words{}
                                  : bubblewrap_prefix();
  const char* own_path = kind_ == "none" ? std::getenv("PATH") : nullptr;
  append(words,
         Words{"/usr/bin/env", "-i", "HOME=/tmp", "LC_ALL=C",
               fmt::format("PATH={}",
                           own_path != nullptr ? own_path : "/usr/local/bin:/usr/bin:/bin")});
  append(words, environment);
  append(words, command);

  const Fd output = memory_file("output");
  ::fcntl(output.get(), F_SETFL, O_APPEND);
  Subprocess child({.command = words,
                    .folder = tree(),
                    .output_fd = output.get(),
                    .error_fd = output.get(),
                    .closes_other_fds = true,
                    .own_process_group = true});
  const std::string limit = watch(child.pid(), output, options_);
  if (!limit.empty() && is_container) run_command({.command = {kind_, "kill", container}});
  ::kill(-child.pid(), SIGKILL);

  Finished finished{.exit_code = child.wait()};
  Bytes text(std::min(::lseek(output.get(), 0, SEEK_END), kMostOutputBytes));
  ::lseek(output.get(), 0, SEEK_SET);
  text.resize(read_fully(output.get(), text, "a command's output"));
  finished.output = text_of(text);
  if (!limit.empty()) {
    finished.exit_code = 128 + SIGKILL;
    finished.output.insert(0, fmt::format("error: stopped at the limit of {}\n", limit));
  }
  return finished;
}

Finished Sandbox::run_untrusted(const Words& command, const Words& environment) const {
  Finished finished = run(command, environment);
  // Links that name a path inside the sandbox mean nothing out here, and are dropped too.
  make_plain(box_);
  if (!fs::is_directory(tree())) throw UsageError("the build removed the repository's folder");
  return finished;
}

void Sandbox::in_parallel(size_t count, const std::function<void(size_t)>& job) const {
  std::atomic<size_t> next = 0;
  std::vector<std::future<void>> threads(std::min<size_t>(count, jobs()));
  for (std::future<void>& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (size_t i = next++; i < count; i = next++) job(i);
    });
  }
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace reprise::source
