#include "agents/driver/guest_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "base/whole_file.h"

namespace reprise {
namespace {

std::vector<std::vector<std::string>> read_table(const std::string& path, size_t least_columns) {
  std::vector<std::vector<std::string>> rows;
  const std::string text = read_whole(path);
  for (std::string_view rest = text; !rest.empty();) {
    std::vector<std::string> row;
    for (std::string_view line = trimmed(take_line(rest)); !line.empty(); line = trimmed(line)) {
      row.emplace_back(take(line, line.find_first_of(kSpace)));
    }
    if (row.size() >= least_columns) rows.push_back(std::move(row));
  }
  return rows;
}

std::optional<uint64_t> number_after_colon(std::string_view pair) {
  return to_number(pair.substr(pair.find(':') + 1), 16);
}

void add_listeners(const std::string& tables, std::set<std::string>& found) {
  for (const std::string kind : {"tcp", "tcp6", "udp", "udp6"}) {
    // The kernel's TCP_LISTEN, and TCP_CLOSE for a datagram socket with no peer.
    const char* state = kind.starts_with("tcp") ? "0A" : "07";
    for (const auto& row : read_table(tables + kind, 4)) {
      const auto port = number_after_colon(row[1]);
      if (row[3] == state && port) found.insert(kind + " port " + std::to_string(*port));
    }
  }
  for (const auto& row : read_table(tables + "unix", 8)) {
    if (row[5] == "01") found.insert("socket " + row[7]);
  }
}

int stop_at_key_file(const char* name, const struct stat* /*status*/, int type, FTW* /*place*/) {
  constexpr std::string_view kPassedOver[] = {"/proc",      "/sys",     "/dev",          "/usr/lib",
                                              "/usr/share", "/usr/bin", "/etc/ssl/certs"};
  constexpr std::string_view kEndings[] = {".pem", ".key", ".crt", ".p12", ".pfx", ".jks"};
  const std::string_view path = name;
  if (type == FTW_D)
    return std::ranges::count(kPassedOver, path) != 0 ? FTW_SKIP_SUBTREE : FTW_CONTINUE;
  const auto is_ending = [&](std::string_view ending) { return path.ends_with(ending); };
  return std::ranges::any_of(kEndings, is_ending) ? FTW_STOP : FTW_CONTINUE;
}

}  // namespace

std::string find_guest_program(const std::string& name) {
  if (contains(name, "/") && access(name.c_str(), X_OK) == 0) return name;
  const char* path = std::getenv("PATH");
  for (std::string_view folders = path ? path : "/usr/bin:/bin"; !folders.empty();) {
    std::string candidate = std::string(take_until(folders, ":")).append("/").append(name);
    if (access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  throw UsageError("the guest has no program " + name + "; add it under [image]");
}

std::string address_of_host(const std::string& host) {
  for (const auto& row : read_table("/etc/hosts", 2)) {
    for (const std::string& name : row) {
      if (name == host) return row[0];
    }
  }
  return host;
}

uint64_t waiting_clients(uint16_t port) {
  uint64_t count = 0;
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    for (const auto& row : read_table(table, 5)) {
      if (row[3] == "0A" && number_after_colon(row[1]) == port)
        count += number_after_colon(row[4]).value_or(0);
    }
  }
  return count;
}

bool guest_has_key_file() {
  constexpr int kOpenFolders = 16;
  return nftw("/", stop_at_key_file, kOpenFolders, FTW_PHYS | FTW_ACTIONRETVAL) == FTW_STOP;
}

std::set<std::string> listening_sockets() {
  std::set<std::string> found;
  std::set<std::string> namespaces;
  const auto close_folder = [](DIR* folder) { closedir(folder); };
  const std::unique_ptr<DIR, decltype(close_folder)> processes(opendir("/proc"));
  while (const dirent* entry = processes ? readdir(processes.get()) : nullptr) {
    const std::string folder = std::string("/proc/") + entry->d_name;
    char name[64] = {};
    if (readlink((folder + "/ns/net").c_str(), name, sizeof name - 1) > 0 &&
        namespaces.insert(name).second) {
      add_listeners(folder + "/net/", found);
    }
  }
  return found;
}

}  // namespace reprise
