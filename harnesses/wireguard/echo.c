/* Sends each datagram that reaches port 7 back to its sender. */
#include <netinet/in.h>
#include <stdio.h>

int main(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(7)};
  socklen_t size = sizeof address;
  const int fd = socket(AF_INET, SOCK_DGRAM, 0);
  if (bind(fd, (struct sockaddr*)&address, size) < 0) {
    perror("bind");
    return 1;
  }
  for (char data[65536];;) {
    const ssize_t length = recvfrom(fd, data, sizeof data, 0, (struct sockaddr*)&address, &size);
    if (length >= 0) sendto(fd, data, length, 0, (struct sockaddr*)&address, size);
  }
}
