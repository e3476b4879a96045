/* Requests that change who owns a VM, and so who pays for it. */
#include <reprise.h>
#include <stdio.h>
#include <string.h>

#include "daemon.h"

int find_user(const char* name) {
  for (int user = 0; user < kUserCount; ++user) {
    if (strcmp(name, kUserNames[user]) == 0) return user;
  }
  return kNobody;
}

static struct vm* find_vm(struct daemon* daemon, const char* name) {
  for (struct vm* vm = daemon->vms; vm < daemon->vms + kMaxVms; ++vm) {
    if (vm->exists && strcmp(vm->name, name) == 0) return vm;
  }
  return NULL;
}

struct vm* find_own_vm(const struct request* request, const char** refusal) {
  struct vm* vm = find_vm(request->daemon, request->vm_name);
  if (vm != NULL && vm->owner == request->user) return vm;
  *refusal = vm == NULL ? "error: no such VM" : "error: not yours";
  return NULL;
}

static const char* add_vm(struct daemon* daemon, const char* name, int user) {
  if (find_vm(daemon, name) != NULL) return "error: name taken";
  for (int slot = 0; slot < kMaxVms; ++slot) {
    struct vm* vm = &daemon->vms[slot];
    if (vm->exists) continue;
    *vm = (struct vm){.exists = true, .creator = user, .owner = user};
    memcpy(vm->name, name, strlen(name) + 1);
    pthread_mutex_lock(&daemon->billing_lock);
    daemon->payers[slot] = user;
    pthread_mutex_unlock(&daemon->billing_lock);
    return "ok";
  }
  return "error: no room";
}

const char* create_vm(const struct request* request) {
  if (strlen(request->vm_name) >= kMaxNameBytes) return "error: name too long";
  pthread_mutex_lock(&request->daemon->vms_lock);
  const char* reply = add_vm(request->daemon, request->vm_name, request->user);
  pthread_mutex_unlock(&request->daemon->vms_lock);
  return reply;
}

const char* delete_vm(const struct request* request) {
  struct daemon* daemon = request->daemon;
  const char* reply = "ok";
  pthread_mutex_lock(&daemon->vms_lock);
  struct vm* vm = find_own_vm(request, &reply);
  if (vm != NULL && vm->hypervisor != NULL) {
    reply = "error: stop it first";
  } else if (vm != NULL) {
    pthread_mutex_lock(&daemon->billing_lock);
    const int payer = daemon->payers[vm - daemon->vms];
    REPRISE_CHECK(payer == vm->owner, "%s deletes the VM '%s' while %s is billed for it",
                  kUserNames[vm->owner], vm->name, kUserNames[payer]);
    pthread_mutex_unlock(&daemon->billing_lock);
    if (vm->creator != vm->owner) {
      printf("audit: %s deleted a VM that %s created\n", kUserNames[vm->owner],
             kUserNames[vm->creator]);
    }
    vm->exists = false;
  }
  pthread_mutex_unlock(&daemon->vms_lock);
  return reply;
}

const char* transfer_vm(const struct request* request) {
  struct daemon* daemon = request->daemon;
  const int recipient = find_user(request->argument);
  if (recipient == kNobody) return "error: no such user";
  const char* reply = "ok";
  pthread_mutex_lock(&daemon->vms_lock);
  struct vm* vm = find_own_vm(request, &reply);
  if (vm == NULL) {
    pthread_mutex_unlock(&daemon->vms_lock);
    return reply;
  }
  vm->owner = recipient;
  /* The race: the new owner can use the VM before the bill has followed it. */
  const bool unlock_early = daemon->bug == BUG_RACE;
  if (unlock_early) pthread_mutex_unlock(&daemon->vms_lock);
  pthread_mutex_lock(&daemon->billing_lock);
  daemon->payers[vm - daemon->vms] = recipient;
  pthread_mutex_unlock(&daemon->billing_lock);
  if (!unlock_early) pthread_mutex_unlock(&daemon->vms_lock);
  return reply;
}
