/* Requests that start, stop, pause and resume a VM. */
#include <stdlib.h>

#include "daemon.h"

const char* start_vm(struct vm* vm) {
  if (vm->hypervisor != NULL) return "error: already started";
  vm->hypervisor = malloc(sizeof *vm->hypervisor);
  if (vm->hypervisor == NULL) return "error: out of memory";
  vm->hypervisor->vcpus_run = true;
  vm->paused = false;
  return "ok";
}

const char* stop_vm(struct vm* vm, enum planted_bug bug) {
  if (vm->hypervisor == NULL) return "error: not started";
  free(vm->hypervisor);
  vm->hypervisor = NULL;
  if (!vm->paused) return "ok";
  /* The lifecycle bug: the VM still counts as paused, so it can be resumed with no hypervisor. */
  if (bug != BUG_LIFECYCLE) vm->paused = false;
  return "ok: stopped while paused";
}

const char* pause_vm(struct vm* vm) {
  if (vm->hypervisor == NULL) return "error: not started";
  vm->hypervisor->vcpus_run = false;
  vm->paused = true;
  return "ok";
}

const char* resume_vm(struct vm* vm) {
  if (!vm->paused) return "error: not paused";
  vm->hypervisor->vcpus_run = true;
  vm->paused = false;
  return "ok";
}
