/* Usage: server DAEMON             serves on port 7000
 *        server DAEMON requests    prints its requests, with a zero after each
 *        server DAEMON chance N    counts the random sequences that it takes to crash, from seed N
 */
#include "server.h"

#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kSequenceLength = 32, kMostSequences = 5000 };

static const struct daemon* chosen;
static char requests[32][128];
static int request_count;

static void list_requests(void) {
  char all[512];
  snprintf(all, sizeof all, "%s,PING,STATS,VERSION,RESET", chosen->requests);
  for (const char* one = strtok(all, ","); one; one = strtok(NULL, ",")) {
    const char* form =
        chosen->speaks_http ? "POST /%s HTTP/1.1\r\nContent-Length: 0\r\n\r\n" : "%s\n";
    snprintf(requests[request_count++], sizeof *requests, form, one);
  }
}

static const char* answer(const char* request) {
  char verb[32] = "";
  char argument[32] = "";
  sscanf(request, chosen->speaks_http ? "POST /%31[^/ ]/%31s" : "%31s %31s", verb, argument);
  if (!strcmp(verb, "PING") || !strcmp(verb, "STATS") || !strcmp(verb, "VERSION")) return "OK";
  return chosen->handle(verb, argument);
}

static int sequences_to_crash(unsigned seed) {
  srandom(seed);
  for (int count = 1; count <= kMostSequences; ++count) {
    long picks[kSequenceLength];
    for (int i = 0; i < kSequenceLength; ++i) picks[i] = random() % request_count;
    if (fork() == 0) {
      for (int i = 0; i < kSequenceLength; ++i) answer(requests[picks[i]]);
      _exit(0);
    }
    int status = 0;
    wait(&status);
    if (status != 0) return count;
  }
  return kMostSequences;
}

static void serve(void) {
  const struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(7000)};
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, (const struct sockaddr*)&address, sizeof address) || listen(listener, 8))
    return;
  for (int client = 0; (client = accept(listener, NULL, NULL)) >= 0; close(client)) {
    for (char text[512]; read(client, memset(text, 0, sizeof text), sizeof text - 1) > 0;) {
      const char* reply = answer(text);
      if (chosen->speaks_http) {
        snprintf(text, sizeof text, "HTTP/1.1 %d X\r\nContent-Length: %zu\r\n\r\n%s",
                 *reply == 'O' ? 200 : 409, strlen(reply), reply);
      } else {
        snprintf(text, sizeof text, "%s\n", reply);
      }
      send(client, text, strlen(text), MSG_NOSIGNAL);
    }
  }
}

int main(int count, char** words) {
  chosen = kDaemons;
  while (strcmp(chosen->name, words[1]) != 0) ++chosen;
  list_requests();
  if (count == 2) serve();
  for (int i = 0; count == 3 && i < request_count; ++i) printf("%s%c", requests[i], 0);
  if (count == 4) printf("%d\n", sequences_to_crash(strtoul(words[3], NULL, 10)));
  return 0;
}
