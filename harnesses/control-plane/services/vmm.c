/* The VM manager. A machine is a record here: nothing boots. The state store decides who may act,
 * and is right whenever the two differ. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "signatures.h"

enum { kMaxMachines = 8, kStatePort = 3004, kDrainUs = 500000 };
enum status { kBuilding, kStarted, kStopped, kGone };

static const char* const kStatuses[] = {"Building", "Started", "Stopped"};

static struct machine {
  char id[kNameBytes];
  uint8_t status;
} machines[kMaxMachines];

/* A change may have reached the state store and not `machines`. */
static bool in_doubt = true;

static struct machine* find_machine(const char* id) {
  for (struct machine* machine = machines; machine < machines + kMaxMachines; ++machine) {
    if (strcmp(machine->id, id) == 0) return machine;
  }
  return NULL;
}

static void set_status(const char* id, enum status status) {
  struct machine* machine = find_machine(id);
  if (machine == NULL) machine = find_machine("");
  if (machine == NULL) return;
  copy_name(machine->id, status == kGone ? "" : id);
  machine->status = status;
}

static bool settle_doubt(void) {
  if (!in_doubt) return true;
  cJSON* answer = NULL;
  if (call_local(kStatePort, "GET /v1/instance/list", "", "", &answer) == 200) {
    memset(machines, 0, sizeof machines);
    const cJSON* instance = NULL;
    cJSON_ArrayForEach(instance, member_of(answer, "instances")) {
      set_status(text_at(instance, "instance_id"),
                 index_of(text_at(instance, "status"), kStatuses, 3));
    }
    in_doubt = !commit();
  }
  cJSON_Delete(answer);
  return !in_doubt;
}

static int tell_state_store(const char* actor, const char* id, enum status next) {
  char line[64] = "POST /v1/instance/update";
  char body[96] = "";
  if (next == kGone) {
    snprintf(line, sizeof line, "POST /v1/instance/%s/delete", id);
  } else {
    snprintf(body, sizeof body, "{\"instance_id\":\"%s\",\"status\":\"%s\"}", id, kStatuses[next]);
  }
  return call_local(kStatePort, next == kBuilding ? "POST /v1/instance/create" : line, actor, body,
                    NULL);
}

/* `sources` has a bit for each status from which a machine may go to `next`. */
static int change(struct request* request, const char* key, unsigned sources, enum status next) {
  char signer[kAddressTextBytes];
  const int refusal = check_signature_headers(request, signer);
  if (refusal != 0) return refusal;
  const char* id = text_at(request->json, key);
  if (!is_name(id)) return refuse(request, 400, "bad name");
  if (!settle_doubt()) return refuse(request, 503, "the state store is away");
  const struct machine* machine = find_machine(id);
  const enum status now = machine != NULL ? machine->status : kGone;
  if ((sources >> now & 1) == 0) return refuse(request, 409, "not in this state");

  const int status = tell_state_store(signer, id, next);
  if (status / 100 == 4) return refuse(request, status, "the state store refuses");
  if (status == 200) {
    if (has_bug("start-delete-race") && next == kStarted) RELEASE_LOCK_BRIEFLY();
    set_status(id, next);
    if (commit()) return succeed(request);
  }
  in_doubt = true;
  return refuse(request, 502, "the change is in doubt");
}

static int create_vm(struct request* request) {
  return change(request, "name", 1 << kGone, kBuilding);
}
static int start_vm(struct request* request) {
  return change(request, "id", 1 << kStopped, kStarted);
}
static int stop_vm(struct request* request) {
  return change(request, "id", 1 << kStarted, kStopped);
}
static int delete_vm(struct request* request) {
  return change(request, "id", ~(1U << kGone), kGone);
}

static int complete_boot(struct request* request) {
  const unsigned sources = 1 << kBuilding | (has_bug("boot-after-stop") ? 1 << kStopped : 0);
  return change(request, "name", sources, kStarted);
}

static int get_vm(struct request* request) {
  char signer[kAddressTextBytes];
  const int refusal = check_signature_headers(request, signer);
  if (refusal != 0) return refusal;
  const char* id = text_at(request->json, "id");
  if (!is_name(id)) return refuse(request, 400, "bad name");
  char line[64];
  snprintf(line, sizeof line, "GET /v1/instance/%s/get", id);
  cJSON* answer = NULL;
  const int status = call_local(kStatePort, line, signer, "", &answer);
  if (status == 200) {
    reply(request, "{\"Success\":{\"id\":\"%s\",\"state\":\"%s\"}}", id,
          text_at(member_of(answer, "instance"), "status"));
  }
  cJSON_Delete(answer);
  return status == 200 ? 200 : refuse(request, status != 0 ? status : 502, "not to be had");
}

static int list_vms(struct request* request) {
  if (!request->from_loopback) return refuse(request, 403, "forbidden");
  if (!settle_doubt()) return refuse(request, 503, "the state store is away");
  reply(request, "[");
  for (const struct machine* machine = machines; machine < machines + kMaxMachines; ++machine) {
    if (machine->id[0] == '\0') continue;
    reply(request, "{\"id\":\"%s\",\"state\":\"%s\"},", machine->id, kStatuses[machine->status]);
  }
  reply(request, "]");
  return 200;
}

void run_vmm(void) {
  static const struct route routes[] = {{"POST /v1/create", create_vm},
                                        {"POST /v1/boot_complete", complete_boot},
                                        {"POST /v1/start", start_vm},
                                        {"POST /v1/stop", stop_vm},
                                        {"POST /v1/delete", delete_vm},
                                        {"POST /v1/get_vm", get_vm},
                                        {"GET /v1/list", list_vms},
                                        {"GET /v1/health", succeed},
                                        {0}};
  /* The state store may still be working on a request from this service's last life. */
  usleep(kDrainUs);
  open_state("machines", machines, sizeof machines);
  load_spent_messages();
  serve(3002, routes);
}
