/* The daemon's state, which the threads of all connections share. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "protocol.h"

enum { kMaxVms = 4, kMaxNameBytes = 16, kNobody = -1 };

/* Chosen by the environment variable OWNERSHIP_BUG. */
enum planted_bug { BUG_NONE, BUG_LIFECYCLE, BUG_RACE };

/* Stands for the process behind a VM. It exists while the VM is running or paused. */
struct hypervisor {
  bool vcpus_run;
};

struct vm {
  char name[kMaxNameBytes];
  bool exists;
  bool paused;
  int creator;
  int owner;
  struct hypervisor* hypervisor;
};

struct daemon {
  enum planted_bug bug;

  pthread_mutex_t vms_lock;
  struct vm vms[kMaxVms];

  pthread_mutex_t billing_lock; /* Never taken before vms_lock. */
  int payers[kMaxVms];
};

struct request {
  struct daemon* daemon;
  int user;
  const char* vm_name;
  const char* argument;
};

int find_user(const char* name);

/* The caller holds vms_lock. Returns NULL and sets `refusal` unless the user owns that VM. */
struct vm* find_own_vm(const struct request* request, const char** refusal);

/* Each returns the reply. */
const char* create_vm(const struct request* request);
const char* delete_vm(const struct request* request);
const char* transfer_vm(const struct request* request);

/* These run under vms_lock, on a VM that the user owns. */
const char* start_vm(struct vm* vm);
const char* stop_vm(struct vm* vm, enum planted_bug bug);
const char* pause_vm(struct vm* vm);
const char* resume_vm(struct vm* vm);
