/* Process 1 of the emulated host: creates the files that it is sent, runs one command, and reports
 * that command's output and exit code through the window. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "agents/host_init/inbox.h"
#include "agents/host_init/system.h"

static void announce(const struct inbox* inbox, enum reprise_host_phase phase) {
  __atomic_store_n(&inbox->window->phase, phase, __ATOMIC_RELEASE);
  ring_doorbell(inbox);
}

static void park(const struct inbox* inbox) {
  announce(inbox, REPRISE_HOST_PARKED);
  while (__atomic_load_n(&inbox->window->phase, __ATOMIC_ACQUIRE) == REPRISE_HOST_PARKED) {
    await_doorbell(inbox);
  }
  announce(inbox, REPRISE_HOST_LISTENING);
}

static void make_parents(char* path) {
  for (char* slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, 0755);
    *slash = '/';
  }
}

static void create_special_file(const char* path, const struct reprise_host_request* request,
                                const char* contents) {
  if (S_ISLNK(request->mode)) {
    must(symlink(contents, path), path);
  } else if (S_ISDIR(request->mode)) {
    mkdir(path, 0);
    must(chmod(path, request->mode), path);
  } else {
    must(mknod(path, request->mode, makedev(request->device_major, request->device_minor)), path);
  }
}

static void create_file(const struct inbox* inbox, const struct reprise_host_request* request) {
  char* path = receive_message(inbox, NULL);
  make_parents(path);
  unlink(path);
  if (S_ISREG(request->mode)) {
    const int fd = must(open(path, O_WRONLY | O_CREAT, request->mode), path);
    receive_file(inbox, fd, path);
    close(fd);
  } else {
    char* contents = receive_message(inbox, NULL);
    create_special_file(path, request, contents);
    free(contents);
  }
  free(path);
}

/* The next message as a list in the form that execve takes. */
static char** receive_strings(const struct inbox* inbox) {
  uint64_t size;
  char* text = receive_message(inbox, &size);
  char** strings = (char**)calloc(size + 1, sizeof *strings);
  must(strings == NULL ? -1 : 0, "allocate a list");
  char** next = strings;
  for (char* at = text; at < text + size; at += strlen(at) + 1) *next++ = at;
  return strings;
}

static pid_t start_command(char** arguments, char** environment, int output) {
  const pid_t child = must(fork(), "fork");
  if (child != 0) return child;
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  umask(022);
  if (chdir("/tmp") == 0) execve(arguments[0], arguments, environment);
  perror(arguments[0]);
  _exit(127);
}

static void relay_output(const struct inbox* inbox, int output) {
  struct reprise_window* window = inbox->window;
  const uint64_t offset = window->output_written % REPRISE_OUTPUT_BYTES;
  const uint64_t count =
      must(read(output, window->output + offset, REPRISE_OUTPUT_BYTES - offset), "read output");
  __atomic_store_n(&window->output_written, window->output_written + count, __ATOMIC_RELEASE);
  ring_doorbell(inbox);
}

static void run_command(const struct inbox* inbox, uint64_t wall_clock_ns) {
  const struct timespec now = {wall_clock_ns / 1000000000, wall_clock_ns % 1000000000};
  must(clock_settime(CLOCK_REALTIME, &now), "set the clock");
  char** arguments = receive_strings(inbox);
  char** environment = receive_strings(inbox);
  int output[2];
  must(pipe2(output, O_CLOEXEC), "pipe");
  announce(inbox, REPRISE_HOST_RUNNING);
  const pid_t child = start_command(arguments, environment, output[1]);

  /* The command's children may keep the pipe open, so its end says nothing about the command. */
  struct pollfd sources[] = {{.fd = output[0], .events = POLLIN},
                             {.fd = must(pidfd_open(child, 0), "pidfd_open"), .events = POLLIN}};
  while (must(poll(sources, 2, -1), "poll") > 0 && sources[0].revents != 0) {
    relay_output(inbox, output[0]);
  }
  int status;
  must(waitpid(child, &status, 0), "waitpid");
  while (poll(sources, 1, 0) > 0) relay_output(inbox, output[0]);
  inbox->window->exit_code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  announce(inbox, REPRISE_HOST_EXITED);
}

int main(void) {
  umask(0);
  set_up_system();
  const struct inbox inbox = open_inbox();
  announce(&inbox, REPRISE_HOST_LISTENING);
  while (inbox.window->phase != REPRISE_HOST_EXITED) {
    struct reprise_host_request* request = receive_message(&inbox, NULL);
    if (request->action == REPRISE_HOST_CREATE) create_file(&inbox, request);
    if (request->action == REPRISE_HOST_PARK) park(&inbox);
    if (request->action == REPRISE_HOST_RUN) run_command(&inbox, request->wall_clock_ns);
    free(request);
  }
  for (;;) pause();
}
