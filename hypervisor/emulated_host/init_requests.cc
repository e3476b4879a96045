#include "hypervisor/emulated_host/init_requests.h"

#include <sys/stat.h>

#include <chrono>

#include "agents/abi/host_window.h"

namespace reprise {
namespace {

void send_strings(Channel& init, const std::vector<std::string>& strings) {
  std::string joined;
  for (const std::string& string : strings) joined += string + '\0';
  init.send(bytes_of(joined));
}

}  // namespace

void request_file(Channel& init, const std::string& path, const FileEntry& file) {
  init.send(object_bytes(reprise_host_request{.action = REPRISE_HOST_CREATE,
                                              .mode = file.mode,
                                              .device_major = file.device_major,
                                              .device_minor = file.device_minor}));
  init.send(bytes_of(path));
  init.send(file.contents);
}

void request_program(Channel& init, const std::string& path, const fs::path& source) {
  request_file(init, path, {.mode = S_IFREG | 0755, .contents = read_file(source)});
}

void request_parking(Channel& init) {
  init.send(object_bytes(reprise_host_request{.action = REPRISE_HOST_PARK}));
}

void request_run(Channel& init, const std::vector<std::string>& command,
                 const std::vector<std::string>& environment) {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  init.send(object_bytes(reprise_host_request{
      .action = REPRISE_HOST_RUN, .wall_clock_ns = static_cast<uint64_t>(now.count())}));
  send_strings(init, command);
  send_strings(init, environment);
}

}  // namespace reprise
