#include "hypervisor/emulated_host/qmp_client.h"

#include <sys/socket.h>

#include <cerrno>

#include "base/error.h"
#include "base/log.h"

namespace reprise {
namespace {

/// A failure shows at the next read, together with QEMU's reason.
void send_with_file(const Fd& socket, std::string text, int file) {
  iovec data{text.data(), text.size()};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof file)] = {};
  if (file >= 0) {
    message.msg_control = control;
    message.msg_controllen = sizeof control;
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    *header = {
        .cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    store(CMSG_DATA(header), file);
  }
  while (::sendmsg(socket.get(), &message, MSG_NOSIGNAL) < 0 && errno == EINTR) {
  }
}

}  // namespace

QmpClient::QmpClient(const Fd& socket, Reader read) : socket_(socket), read_(std::move(read)) {
  execute("qmp_capabilities");
}

std::string QmpClient::next_line() {
  while (unread_.find('\n') == std::string::npos) unread_ += read_();
  std::string line = unread_.substr(0, unread_.find_first_of("\r\n"));
  unread_.erase(0, unread_.find('\n') + 1);
  return line;
}

void QmpClient::execute(std::string_view command, std::string_view arguments, int file) {
  send_with_file(socket_,
                 fmt::format(R"({{"execute": "{}", "arguments": {}}})", command, arguments), file);
  while (true) {
    const std::string line = next_line();
    if (line == R"({"return": {}})" || line == R"({"return": ""})") return;
    if (line.starts_with(R"({"return")") || line.starts_with(R"({"error")")) {
      throw HostError(fmt::format("QEMU failed at {} {}: {}", command, arguments, printable(line)));
    }
    events_ += line;
  }
}

void QmpClient::await_migration() {
  for (; events_.find(R"("completed")") == std::string::npos; events_ += next_line()) {
    if (events_.find(R"("failed")") != std::string::npos) {
      throw HostError("QEMU could not save or load the emulated host");
    }
  }
}

}  // namespace reprise
