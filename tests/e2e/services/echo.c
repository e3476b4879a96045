/* A line service on one of three transports: echo unix|stdin|FILE.
 *
 * "ticket" answers with a number after a pause, and "redeem NUMBER" aborts if it is that number.
 * Other lines come back in a "250" reply. Each connection gets a greeting and a process. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static void answer(const char* line, int out) {
  static int ticket = -1;
  if (strncmp(line, "ticket", 6) == 0) {
    usleep(300000);
    ticket = 70000 + getpid();
    dprintf(out, "200 ticket=%d;\n", ticket);
  } else if (strncmp(line, "redeem ", 7) == 0 && atoi(line + 7) == ticket) {
    abort();
  } else {
    dprintf(out, "250 %s", line);
  }
}

static int serve(FILE* in, int out) {
  char line[256];
  while (fgets(line, sizeof line, in) && strcmp(line, "quit\n") != 0) answer(line, out);
  return 3;
}

int main(int count, char** words) {
  const char* mode = words[count - 1];
  if (strcmp(mode, "stdin") == 0) return serve(stdin, 1);
  if (mode[0] == '/') return serve(fopen(mode, "r"), 1);

  const struct sockaddr_un path = {AF_UNIX, "/tmp/echo.sock"};
  const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
  sleep(2); /* The driver must wait for a slow start. */
  if (bind(fd, (const struct sockaddr*)&path, sizeof path) || listen(fd, 8)) return 1;
  for (;;) {
    const int client = accept(fd, NULL, NULL);
    if (fork() == 0) {
      dprintf(client, "220 hello\n");
      return serve(fdopen(client, "r"), client);
    }
    close(client);
  }
}
