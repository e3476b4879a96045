/* The harness: one client process for each user, both logged in before the snapshot.
 *
 * An input is a script of lines such as "alice start web". Requests are sent in that order. A
 * client waits for its own replies but not for the other's, so two requests can be in the daemon at
 * once, and the thread schedule decides how they overlap. */
#include <err.h>
#include <reprise.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "protocol.h"

enum { kMaxSteps = 12, kAlice = 0, kBob = 1 };

struct step {
  int user;
  size_t size;
  char line[kMaxLineBytes];
};

/* In memory that both processes share. */
struct script {
  sem_t turns[kUserCount];
  int step_count;
  struct step steps[kMaxSteps];
};

static void send_request(int connection, const char* line, size_t size) {
  if (write(connection, line, size) != (ssize_t)size) err(1, "cannot send a request");
}

static void await_reply(int connection) {
  char reply[kMaxLineBytes];
  ssize_t size;
  do {
    size = read(connection, reply, sizeof reply);
    if (size <= 0) errx(1, "the daemon hung up");
  } while (reply[size - 1] != '\n');
}

static int log_in(int user) {
  const struct sockaddr_in address = daemon_address();
  const int connection = socket(AF_INET, SOCK_STREAM, 0);
  if (connect(connection, (const struct sockaddr*)&address, sizeof address) < 0) err(1, "connect");
  /* All but the login is a warm-up, which leaves no VM behind and spares each run page faults. */
  static const char* const verbs[] = {"login", "create", "start", "stop", "delete"};
  for (size_t i = 0; i < sizeof verbs / sizeof *verbs; ++i) {
    char line[kMaxLineBytes];
    send_request(connection, line,
                 snprintf(line, sizeof line, "%s %s\n", verbs[i], kUserNames[user]));
    await_reply(connection);
  }
  return connection;
}

/* Ignores a line that is too long or that names no user. */
static void add_step(struct script* script, const char* line, size_t size) {
  for (int user = 0; user < kUserCount; ++user) {
    const size_t skipped = strlen(kUserNames[user]);
    if (size <= skipped || size - skipped >= kMaxLineBytes) continue;
    if (memcmp(line, kUserNames[user], skipped) != 0) continue;
    struct step* step = &script->steps[script->step_count++];
    step->user = user;
    step->size = size - skipped + 1;
    memcpy(step->line, line + skipped, size - skipped);
    step->line[size - skipped] = '\n';
  }
}

static void parse_script(struct script* script, const char* text, size_t size) {
  for (size_t start = 0; start < size && script->step_count < kMaxSteps;) {
    const char* newline = memchr(text + start, '\n', size - start);
    const size_t end = newline != NULL ? (size_t)(newline - text) : size;
    add_step(script, text + start, end - start);
    start = end + 1;
  }
}

static void play_part(struct script* script, int user, int connection) {
  const struct step* first = script->steps;
  const struct step* end = first + script->step_count;
  for (const struct step* step = first; step < end; ++step) {
    if (step->user != user) continue;
    if (step == first || step[-1].user != user) sem_wait(&script->turns[user]);
    send_request(connection, step->line, step->size);
    if (step + 1 < end && step[1].user != user) sem_post(&script->turns[step[1].user]);
    await_reply(connection);
  }
}

static _Noreturn void be_bob(struct script* script) {
  const int connection = log_in(kBob);
  sem_post(&script->turns[kAlice]);
  /* The script is in place by his first turn, which play_part then takes. */
  sem_wait(&script->turns[kBob]);
  sem_post(&script->turns[kBob]);
  play_part(script, kBob, connection);
  for (;;) pause();
}

int main(void) {
  struct script* script =
      mmap(NULL, sizeof *script, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (script == MAP_FAILED) err(1, "mmap");
  for (int user = 0; user < kUserCount; ++user) sem_init(&script->turns[user], 1, 0);
  const pid_t bob = fork();
  if (bob < 0) err(1, "fork");
  if (bob == 0) be_bob(script);
  const int connection = log_in(kAlice);
  sem_wait(&script->turns[kAlice]);
  reprise_wait_idle(0);

  size_t size;
  const uint8_t* input = reprise_snapshot(&size);
  parse_script(script, (const char*)input, size);
  if (script->step_count > 0) sem_post(&script->turns[script->steps[0].user]);
  play_part(script, kAlice, connection);
  reprise_done();
}
