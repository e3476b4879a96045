// Runs inside the emulated host and answers emulated_host_test.cc. A message is a request if it
// starts with one of the words below; any other message is sent back.
#include <sys/reboot.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>

#include "base/files.h"
#include "hypervisor/emulated_host/channel.h"

namespace reprise {
namespace {

Bytes wall_clock_ns() {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return to_bytes(std::to_string(now.count()));
}

int serve_test(Channel& channel) {
  while (true) {
    const Bytes message = channel.receive();
    const std::string_view text = text_of(message);
    if (text.starts_with("read ")) {
      channel.send(read_file(text.substr(5)));
    } else if (text.starts_with("exists ")) {
      channel.send(bytes_of(fs::exists(text.substr(7)) ? "yes" : "no"));
    } else if (text == "clock") {
      channel.send(wall_clock_ns());
    } else if (text == "reboot") {
      ::reboot(RB_AUTOBOOT);
    } else if (text == "exit") {
      channel.send(bytes_of("leaving"));
      std::fputs("last words\n", stderr);
      return 3;
    } else {
      channel.send(message);
    }
  }
}

}  // namespace
}  // namespace reprise

int main() {
  try {
    return reprise::serve_test(*reprise::open_host_channel());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
