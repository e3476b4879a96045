/* A TCP service that takes five seconds to start, and echoes each message in two parts, 30 ms
 * apart. With an argument it only asks whether the service has started. */
#include <arpa/inet.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int count, char** words) {
  (void)words;
  if (count > 1) return access("/run/started", F_OK) != 0;
  const struct sockaddr_in address = {AF_INET, htons(7000), {inet_addr("10.0.0.1")}};
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, (const struct sockaddr*)&address, sizeof address) || listen(listener, 8)) {
    return 1;
  }
  sleep(5);
  mkdir("/run/started", 0755);
  const int client = accept(listener, NULL, NULL);
  char message[64];
  for (ssize_t size; (size = read(client, message, sizeof message)) > 0;) {
    dprintf(client, "%.*s", (int)size, message);
    usleep(30000);
    dprintf(client, " and the rest");
  }
  return pause();
}
