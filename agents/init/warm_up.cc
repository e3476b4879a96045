#include "agents/init/warm_up.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agents/init/calls.h"

namespace reprise::init {
namespace {

void warm(long result) { must(result, "warm up the kernel"); }

void pass_byte(int from, int to) {
  const int poller = epoll_create1(0);
  epoll_event event{.events = EPOLLIN};
  char byte = 0;
  warm(epoll_ctl(poller, EPOLL_CTL_ADD, to, &event));
  warm(write(from, &byte, 1));
  warm(epoll_wait(poller, &event, 1, -1));
  warm(read(to, &byte, 1));
  close(poller);
}

template <typename Address>
void warm_internet(int family, int type, Address address) {
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int server = socket(family, type, 0);
  if (server < 0) return;  // The kernel may have been booted without IPv6.
  const int client = socket(family, type, 0);
  warm(bind(server, generic, size));
  warm(getsockname(server, generic, &size));
  if (type == SOCK_STREAM) warm(listen(server, 1));
  warm(connect(client, generic, size));
  const int peer = type == SOCK_STREAM ? accept(server, nullptr, nullptr) : dup(server);
  pass_byte(client, peer);
  // A reset, unlike an orderly close, leaves no socket and no timer in TIME_WAIT.
  const linger reset{.l_onoff = 1, .l_linger = 0};
  setsockopt(client, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
  for (const int fd : {client, peer, server}) close(fd);
}

void warm_sockets() {
  for (const int type : {SOCK_STREAM, SOCK_DGRAM}) {
    warm_internet(AF_INET, type,
                  sockaddr_in{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}});
    warm_internet(AF_INET6, type,
                  sockaddr_in6{.sin6_family = AF_INET6, .sin6_addr = in6addr_loopback});
  }
  int ends[2];
  warm(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  pass_byte(ends[1], ends[0]);
  for (const int fd : ends) close(fd);
  warm(pipe(ends));
  pass_byte(ends[1], ends[0]);
  for (const int fd : ends) close(fd);
}

void warm_files() {
  char bytes[16];
  warm(getrandom(bytes, sizeof bytes, GRND_NONBLOCK));
  const int fd = open("/reprise/warm", O_CREAT | O_WRONLY, 0600);
  warm(write(fd, bytes, sizeof bytes));
  warm(fsync(fd));
  close(fd);
  warm(rename("/reprise/warm", "/reprise/warmer"));
  warm(unlink("/reprise/warmer"));
}

void warm_tasks() {
  const pid_t child = fork();
  if (child == 0) {
    pthread_t thread{};
    const auto nothing = [](void*) -> void* { return nullptr; };
    if (pthread_create(&thread, nullptr, nothing, nullptr) == 0) pthread_join(thread, nullptr);
    _exit(0);
  }
  warm(waitpid(child, nullptr, 0));
}

}  // namespace

void warm_up_kernel() {
  warm_sockets();
  warm_files();
  warm_tasks();
}

}  // namespace reprise::init
