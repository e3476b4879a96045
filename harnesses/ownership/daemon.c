/* The VM manager: listens on loopback and serves each connection on a thread of its own. */
#include "daemon.h"

#include <err.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct daemon the_daemon = {.vms_lock = PTHREAD_MUTEX_INITIALIZER,
                                   .billing_lock = PTHREAD_MUTEX_INITIALIZER};

static const char* change_state(const char* verb, struct vm* vm) {
  if (strcmp(verb, "start") == 0) return start_vm(vm);
  if (strcmp(verb, "stop") == 0) return stop_vm(vm, the_daemon.bug);
  if (strcmp(verb, "pause") == 0) return pause_vm(vm);
  if (strcmp(verb, "resume") == 0) return resume_vm(vm);
  return "error: unknown request";
}

static const char* answer(char* line, int* user) {
  char* rest;
  const char* verb = strtok_r(line, " ", &rest);
  const char* name = strtok_r(NULL, " ", &rest);
  const char* argument = strtok_r(NULL, " ", &rest);
  if (name == NULL) return "error: too few words";
  if (*user == kNobody) {
    if (strcmp(verb, "login") == 0) *user = find_user(name);
    return *user == kNobody ? "error: log in first" : "ok";
  }

  const struct request request = {&the_daemon, *user, name, argument != NULL ? argument : ""};
  if (strcmp(verb, "create") == 0) return create_vm(&request);
  if (strcmp(verb, "delete") == 0) return delete_vm(&request);
  if (strcmp(verb, "transfer") == 0) return transfer_vm(&request);

  const char* reply;
  pthread_mutex_lock(&the_daemon.vms_lock);
  struct vm* vm = find_own_vm(&request, &reply);
  if (vm != NULL) reply = change_state(verb, vm);
  pthread_mutex_unlock(&the_daemon.vms_lock);
  return reply;
}

/* Answers every whole line in `text` with one send. Returns what is left over. */
static char* answer_lines(int connection, char* text, const char* end, int* user) {
  char replies[kMaxReplyBytes * kMaxBatchBytes];
  char* next = replies;
  for (char* newline; (newline = memchr(text, '\n', end - text)) != NULL; text = newline + 1) {
    *newline = '\0';
    next = stpcpy(next, answer(text, user));
    *next++ = '\n';
  }
  send(connection, replies, next - replies, MSG_NOSIGNAL);
  return text;
}

static void* serve_connection(void* argument) {
  const int connection = (int)(intptr_t)argument;
  int user = kNobody;
  char text[kMaxBatchBytes];
  size_t held = 0;
  for (ssize_t size; (size = read(connection, text + held, sizeof text - held)) > 0;) {
    const char* end = text + held + size;
    const char* rest = answer_lines(connection, text, end, &user);
    held = end - rest;
    memmove(text, rest, held);
  }
  close(connection);
  return NULL;
}

static enum planted_bug chosen_bug(void) {
  const char* name = getenv("OWNERSHIP_BUG");
  if (name == NULL || strcmp(name, "none") == 0) return BUG_NONE;
  if (strcmp(name, "lifecycle") == 0) return BUG_LIFECYCLE;
  if (strcmp(name, "race") == 0) return BUG_RACE;
  errx(2, "OWNERSHIP_BUG must be none, lifecycle or race");
}

int main(void) {
  the_daemon.bug = chosen_bug();
  const struct sockaddr_in address = daemon_address();
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, (const struct sockaddr*)&address, sizeof address) < 0) err(1, "bind");
  if (listen(listener, 8) < 0) err(1, "listen");
  for (;;) {
    const intptr_t connection = accept(listener, NULL, NULL);
    if (connection < 0) err(1, "accept");
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve_connection, (void*)connection) != 0) errx(1, "thread");
    pthread_detach(thread);
  }
}
