/* One program for all the services: reference-service state|vmm|scaler|formnet NODE */
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "service.h"

static const char* const kBugs[] = {
    "unbound-payload", "replay-after-restart", "manager-raises",    "transfer-race",
    "half-transfer",   "boot-after-stop",      "start-delete-race", "double-start",
    "early-rollback",  "flap-evicts",          "partial-backup",    "punch-gives-up",
    "join-race",       "short-echo",           "announce-gives-up"};
enum { kBugCount = sizeof kBugs / sizeof *kBugs };

static bool switched_on[kBugCount];

bool has_bug(const char* name) {
  const int index = index_of(name, kBugs, kBugCount);
  if (index < 0) abort();
  return switched_on[index];
}

static void switch_bugs_on(char* names) {
  for (const char* name; (name = strsep(&names, "+")) != NULL;) {
    const int index = index_of(name, kBugs, kBugCount);
    if (index >= 0) {
      switched_on[index] = true;
    } else if (strcmp(name, "all") == 0) {
      memset(switched_on, true, sizeof switched_on);
    } else if (strcmp(name, "none") != 0) {
      errx(1, "there is no bug `%s`; docs/control-plane.md lists them", name);
    }
  }
}

int main(int argc, char** argv) {
  signal(SIGPIPE, SIG_IGN);
  switch_bugs_on(getenv("BUGS"));
  const char* name = argv[argc - 1];
  if (chdir("/var/lib") < 0 || (mkdir(name, 0700) < 0 && errno != EEXIST) || chdir(name) < 0) {
    err(1, "/var/lib/%s", name);
  }
  if (argc == 2 && strcmp(argv[1], "state") == 0) run_state();
  if (argc == 2 && strcmp(argv[1], "vmm") == 0) run_vmm();
  if (argc == 2 && strcmp(argv[1], "scaler") == 0) run_scaler();
  if (argc == 3 && strcmp(argv[1], "formnet") == 0) run_formnet(argv[2]);
  errx(2, "usage: reference-service state|vmm|scaler|formnet NODE");
}
