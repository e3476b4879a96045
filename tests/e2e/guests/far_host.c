/* A service that prints what reaches port 7007 by UDP or TCP. It calls getppid after each datagram,
 * which gives a test a place for a fault. */
#include <arpa/inet.h>
#include <poll.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int open_port(int type) {
  const int fd = socket(AF_INET, type, 0);
  const struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(7007)};
  if (bind(fd, (const struct sockaddr*)&address, sizeof address) < 0) exit(1);
  if (type == SOCK_STREAM) listen(fd, 1);
  return fd;
}

static void print_message(int fd) {
  char text[64] = "";
  struct sockaddr_in from = {0};
  socklen_t size = sizeof from;
  recvfrom(fd, text, sizeof text - 1, 0, (struct sockaddr*)&from, &size);
  if (strcmp(text, "who") != 0) {
    dprintf(1, "%s ", text);
    return;
  }
  char folder[64];
  dprintf(1, "%s in %s, %s, set up %s, asked by %s", getpwuid(getuid())->pw_name,
          getcwd(folder, sizeof folder), getenv("COLOUR"),
          access("/run/set up", F_OK) == 0 ? "yes" : "no", inet_ntoa(from.sin_addr));
}

int main(int argc, char** argv) {
  if (argc == 2) return chdir("/run") != 0 || fopen(argv[1], "w") == NULL;
  /* Longer than a service without a readiness check is waited for. */
  sleep(5);
  struct pollfd ports[] = {{open_port(SOCK_DGRAM), POLLIN}, {open_port(SOCK_STREAM), POLLIN}};
  dprintf(1, "listening ");
  while (poll(ports, 2, -1) > 0) {
    if (ports[1].revents) print_message(accept(ports[1].fd, NULL, NULL));
    if (!ports[0].revents) continue;
    print_message(ports[0].fd);
    getppid();
  }
  return 1;
}
