/* Requests that move a VM between stopped, running and paused. */
#include <stdlib.h>

#include "daemon.h"

static void launch_hypervisor(struct vm* vm) {
  if (vm->hypervisor == NULL) vm->hypervisor = calloc(1, sizeof *vm->hypervisor);
  if (vm->hypervisor == NULL) abort();
}

static void end_hypervisor(struct vm* vm) {
  free(vm->hypervisor);
  vm->hypervisor = NULL;
}

const char* start_vm(struct vm* vm) {
  if (vm->state != VM_STOPPED) return "error: already started";
  launch_hypervisor(vm);
  vm->hypervisor->vcpus_run = true;
  vm->state = VM_RUNNING;
  return "ok";
}

const char* stop_vm(struct vm* vm) {
  if (vm->state == VM_STOPPED) return "error: already stopped";
  end_hypervisor(vm);
  vm->state = VM_STOPPED;
  return "ok";
}

const char* pause_vm(struct vm* vm) {
  if (vm->state != VM_RUNNING) return "error: not running";
  vm->hypervisor->vcpus_run = false;
  vm->state = VM_PAUSED;
  return "ok";
}

const char* resume_vm(struct vm* vm) {
  if (vm->state != VM_PAUSED) return "error: not paused";
  vm->hypervisor->vcpus_run = true;
  vm->state = VM_RUNNING;
  return "ok";
}

const char* checkpoint_vm(struct vm* vm) {
  if (vm->state == VM_STOPPED) return "error: not started";
  vm->checkpoint = vm->state;
  return "ok";
}

const char* restore_vm(struct vm* vm, enum planted_bug bug) {
  if (vm->checkpoint == VM_ABSENT) return "error: no checkpoint";
  if (vm->state != VM_STOPPED) return "error: stop it first";
  if (vm->checkpoint == VM_RUNNING) return start_vm(vm);
  /* The lifecycle bug: a paused VM runs nothing, but it still needs a hypervisor to resume in. */
  if (bug != BUG_LIFECYCLE) launch_hypervisor(vm);
  vm->state = VM_PAUSED;
  return "ok: paused";
}
