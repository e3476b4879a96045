/* The harness: one client process for each user, both logged in before the snapshot.
 *
 * An input is a script of lines such as "alice start web". One user's consecutive lines are a turn,
 * and are sent together. Turns are sent in order, but a client waits only for its own replies, so
 * two turns can be in the daemon at once, and the thread schedule decides how they overlap. */
#include <err.h>
#include <reprise.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "protocol.h"

/* The clients are not under test, so their coverage would only distract the fuzzer. */
#pragma clang attribute push(__attribute__((no_sanitize("coverage"))), apply_to = function)

enum { kMaxTurns = 4, kAlice = 0, kBob = 1 };

struct turn {
  int user;
  int request_count;
  size_t size;
  char text[kMaxBatchBytes];
};

/* In memory that both processes share. */
struct script {
  sem_t may_send[kUserCount];
  int turn_count;
  struct turn turns[kMaxTurns];
};

static void add_request(struct turn* turn, const char* request, size_t size) {
  if (turn->size + size >= sizeof turn->text) return;
  memcpy(turn->text + turn->size, request, size);
  turn->size += size;
  turn->text[turn->size++] = '\n';
  ++turn->request_count;
}

/* Ignores a line that names no user, or for which there is no room. */
static void add_line(struct script* script, const char* line, size_t size) {
  for (int user = 0; user < kUserCount; ++user) {
    const size_t name_size = strlen(kUserNames[user]);
    if (size <= name_size || memcmp(line, kUserNames[user], name_size) != 0) continue;
    if (script->turn_count == 0 || script->turns[script->turn_count - 1].user != user) {
      if (script->turn_count == kMaxTurns) return;
      script->turns[script->turn_count++].user = user;
    }
    add_request(&script->turns[script->turn_count - 1], line + name_size, size - name_size);
  }
}

static void parse_script(struct script* script, const char* text, size_t size) {
  for (size_t start = 0; start < size;) {
    const char* newline = memchr(text + start, '\n', size - start);
    const size_t end = newline != NULL ? (size_t)(newline - text) : size;
    add_line(script, text + start, end - start);
    start = end + 1;
  }
}

static void send_turn(int connection, const struct turn* turn) {
  if (write(connection, turn->text, turn->size) != (ssize_t)turn->size) err(1, "cannot send");
}

static void await_replies(int connection, int count) {
  while (count > 0) {
    char replies[kMaxBatchBytes];
    const ssize_t size = read(connection, replies, sizeof replies);
    if (size <= 0) errx(1, "the daemon hung up");
    for (ssize_t i = 0; i < size; ++i) count -= replies[i] == '\n';
  }
}

static int log_in(int user) {
  const struct sockaddr_in address = daemon_address();
  const int connection = socket(AF_INET, SOCK_STREAM, 0);
  if (connect(connection, (const struct sockaddr*)&address, sizeof address) < 0) err(1, "connect");
  /* All but the login is a warm-up, which leaves no VM behind and spares each run page faults. */
  static const char* const verbs[] = {"login", "create", "start", "stop", "delete"};
  struct turn turn = {.user = user};
  for (size_t i = 0; i < sizeof verbs / sizeof *verbs; ++i) {
    char request[32];
    const int size = snprintf(request, sizeof request, "%s %s", verbs[i], kUserNames[user]);
    add_request(&turn, request, size);
  }
  send_turn(connection, &turn);
  await_replies(connection, turn.request_count);
  return connection;
}

static void play_part(struct script* script, int user, int connection) {
  const struct turn* end = script->turns + script->turn_count;
  for (const struct turn* turn = script->turns; turn < end; ++turn) {
    if (turn->user != user) continue;
    sem_wait(&script->may_send[user]);
    send_turn(connection, turn);
    if (turn + 1 < end) sem_post(&script->may_send[turn[1].user]);
    await_replies(connection, turn->request_count);
  }
}

static _Noreturn void be_bob(struct script* script) {
  const int connection = log_in(kBob);
  sem_post(&script->may_send[kAlice]);
  /* The script is in place by his first turn, which play_part then takes. */
  sem_wait(&script->may_send[kBob]);
  sem_post(&script->may_send[kBob]);
  play_part(script, kBob, connection);
  for (;;) pause();
}

int main(void) {
  struct script* script =
      mmap(NULL, sizeof *script, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (script == MAP_FAILED) err(1, "mmap");
  for (int user = 0; user < kUserCount; ++user) sem_init(&script->may_send[user], 1, 0);
  const pid_t bob = fork();
  if (bob < 0) err(1, "fork");
  if (bob == 0) be_bob(script);
  const int connection = log_in(kAlice);
  sem_wait(&script->may_send[kAlice]);
  reprise_wait_idle(0);

  size_t size;
  const uint8_t* input = reprise_snapshot(&size);
  parse_script(script, (const char*)input, size);
  if (script->turn_count > 0) sem_post(&script->may_send[script->turns[0].user]);
  play_part(script, kAlice, connection);
  reprise_done();
}

#pragma clang attribute pop
