/* An HTTP daemon that knows nothing of Reprise. It crashes if a locker is rented, given up and then
 * opened, in that order. It answers one request on each connection. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int* door;
static int rented;

static int starts_with(const char* text, const char* prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static int handle(const char* request) {
  if (starts_with(request, "POST /locker ")) {
    if (rented) return 409;
    door = calloc(1, sizeof *door);
    rented = 1;
    return 201;
  }
  if (starts_with(request, "DELETE /locker ")) {
    if (!door) return 404;
    free(door);
    door = NULL;
    return 200;
  }
  if (starts_with(request, "PUT /locker/door ")) {
    if (!rented) return 404;
    *door = 1;
    return 200;
  }
  return starts_with(request, "GET / ") ? 200 : 400;
}

int main(void) {
  const struct sockaddr_in address = {AF_INET, htons(8080), {htonl(INADDR_LOOPBACK)}};
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, (const struct sockaddr*)&address, sizeof address) || listen(listener, 8)) {
    perror("listen");
    return 1;
  }
  fputs("locker is up\n", stderr);
  for (;;) {
    const int client = accept(listener, NULL, NULL);
    char request[4096] = "";
    if (read(client, request, sizeof request - 1) > 0) {
      /* Two writes: the second would raise SIGPIPE if the client had closed its socket. */
      dprintf(client, "HTTP/1.1 %d Status\r\n", handle(request));
      dprintf(client, "Content-Length: 0\r\n\r\n");
    }
    close(client);
  }
}
