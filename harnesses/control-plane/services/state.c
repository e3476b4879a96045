/* The state store: accounts, instances and who may do what. Ownership stands both in the instance's
 * record and in the account's. Callers on the loopback interface are trusted. */
#include <stdio.h>
#include <string.h>

#include "signatures.h"

enum { kMaxAccounts = 6, kMaxInstances = 6 };
enum level { kNoAccess, kReadOnly, kOperator, kManager, kOwner, kLevelCount };

static const char* const kLevels[] = {"None", "ReadOnly", "Operator", "Manager", "Owner"};
static const char* const kStatuses[] = {"Building", "Started", "Stopped"};

struct account {
  char address[kAddressTextBytes];
  bool owns[kMaxInstances];
  uint8_t granted[kMaxInstances];
};

struct instance {
  char id[kNameBytes];
  char owner[kAddressTextBytes];
  uint8_t status;
};

/* An empty address or id marks a free place. */
static struct {
  struct account accounts[kMaxAccounts];
  struct instance instances[kMaxInstances];
} db;

static struct account* find_account(const char* address) {
  for (struct account* account = db.accounts; account < db.accounts + kMaxAccounts; ++account) {
    if (strcmp(account->address, address) == 0) return account;
  }
  return NULL;
}

static struct account* known_account(const char* address) {
  return address[0] != '\0' ? find_account(address) : NULL;
}

static int find_slot(const char* id) {
  for (int slot = 0; slot < kMaxInstances; ++slot) {
    if (strcmp(db.instances[slot].id, id) == 0) return slot;
  }
  return -1;
}

static enum level level_of(const struct account* account, int slot) {
  return account->owns[slot] ? kOwner : account->granted[slot];
}

static int save(struct request* request) {
  return commit() ? succeed(request) : refuse(request, 500, "cannot save");
}

/* Finds the caller's account. Returns 0, or the status of a refusal, as does authorise. */
static int identify(struct request* request, struct account** caller) {
  char address[kAddressTextBytes];
  if (!request->from_loopback ||
      !read_header(request->headers, "X-Actor", address, sizeof address)) {
    const int refusal = check_authorization(request, address);
    if (refusal != 0) return refusal;
  }
  *caller = known_account(address);
  return *caller != NULL ? 0 : refuse(request, 403, "no account");
}

struct access {
  struct account* caller;
  int slot;
};

static int authorise(struct request* request, const char* id, enum level least,
                     struct access* access) {
  const int refusal = identify(request, &access->caller);
  if (refusal != 0) return refusal;
  access->slot = is_name(id) ? find_slot(id) : -1;
  if (access->slot < 0) return refuse(request, 404, "no such instance");
  return level_of(access->caller, access->slot) >= least ? 0 : refuse(request, 403, "forbidden");
}

static int create_account(struct request* request) {
  char signer[kAddressTextBytes];
  const int refusal = check_authorization(request, signer);
  if (refusal != 0) return refusal;
  if (strcmp(signer, text_at(member_of(request->json, "Create"), "address")) != 0) {
    return refuse(request, 403, "not the signer's address");
  }
  struct account* account = find_account("");
  if (account == NULL || known_account(signer) != NULL) return refuse(request, 409, "exists");
  memcpy(account->address, signer, sizeof signer);
  return save(request);
}

static int delete_account(struct request* request) {
  struct account* caller = NULL;
  const int refusal = identify(request, &caller);
  if (refusal != 0) return refusal;
  if (caller != known_account(text_at(request->json, "Delete")))
    return refuse(request, 403, "forbidden");
  if (memchr(caller->owns, true, kMaxInstances) != NULL)
    return refuse(request, 409, "owns instances");
  *caller = (struct account){0};
  return save(request);
}

/* Sets one grant. Managers and owners act on those below them; anyone may step down. */
static int update_account(struct request* request) {
  const cJSON* update = member_of(request->json, "Update");
  const cJSON* grant = cJSON_GetArrayItem(member_of(update, "authorized_instances"), 0);
  struct access access;
  const int refusal =
      authorise(request, grant && grant->string ? grant->string : "", kReadOnly, &access);
  if (refusal != 0) return refusal;
  struct account* grantee = known_account(text_at(update, "address"));
  const int wanted = index_of(cJSON_GetStringValue(grant), kLevels, kLevelCount);
  if (grantee == NULL || wanted < 0) return refuse(request, 400, "no such account or level");
  const int own = level_of(access.caller, access.slot);
  if (grantee == access.caller) {
    const bool may_rise = has_bug("manager-raises") && own == kManager;
    if (own == kOwner || (wanted > own && !may_rise)) return refuse(request, 403, "forbidden");
  } else if (own < kManager || wanted >= own || (int)level_of(grantee, access.slot) >= own) {
    return refuse(request, 403, "forbidden");
  }
  grantee->granted[access.slot] = wanted;
  return save(request);
}

static int transfer_ownership(struct request* request) {
  const cJSON* transfer = member_of(request->json, "TransferOwnership");
  struct access access;
  const int refusal = authorise(request, text_at(transfer, "instance_id"), kOwner, &access);
  if (refusal != 0) return refusal;
  struct account* from = known_account(text_at(transfer, "from_address"));
  struct account* to = known_account(text_at(transfer, "to_address"));
  if (from != access.caller || !from->owns[access.slot]) return refuse(request, 403, "forbidden");
  if (to == NULL || to == from) return refuse(request, 400, "no other account");
  if (has_bug("transfer-race")) RELEASE_LOCK_BRIEFLY();
  from->owns[access.slot] = false;
  to->owns[access.slot] = true;
  to->granted[access.slot] = kNoAccess;
  if (has_bug("half-transfer") && !commit()) return refuse(request, 500, "cannot save");
  memcpy(db.instances[access.slot].owner, to->address, sizeof to->address);
  return save(request);
}

static int create_instance(struct request* request) {
  struct account* caller = NULL;
  const int refusal = identify(request, &caller);
  if (refusal != 0) return refusal;
  const char* id = text_at(request->json, "instance_id");
  if (!is_name(id)) return refuse(request, 400, "bad id");
  const int slot = find_slot("");
  if (slot < 0 || find_slot(id) >= 0) return refuse(request, 409, "exists, or no room");
  copy_name(db.instances[slot].id, id);
  memcpy(db.instances[slot].owner, caller->address, sizeof caller->address);
  caller->owns[slot] = true;
  return save(request);
}

static int update_instance(struct request* request) {
  struct access access;
  const int refusal = authorise(request, text_at(request->json, "instance_id"), kOperator, &access);
  if (refusal != 0) return refusal;
  const int status = index_of(text_at(request->json, "status"), kStatuses, 3);
  if (status < 0) return refuse(request, 400, "no such status");
  db.instances[access.slot].status = status;
  return save(request);
}

static int delete_instance(struct request* request) {
  struct access access;
  const int refusal = authorise(request, request->parameter, kOwner, &access);
  if (refusal != 0) return refusal;
  db.instances[access.slot] = (struct instance){0};
  for (struct account* account = db.accounts; account < db.accounts + kMaxAccounts; ++account) {
    account->owns[access.slot] = false;
    account->granted[access.slot] = kNoAccess;
  }
  return save(request);
}

static void describe_instance(struct request* request, const struct instance* instance) {
  reply(request, "{\"instance_id\":\"%s\",\"instance_owner\":\"%s\",\"status\":\"%s\"},",
        instance->id, instance->owner, kStatuses[instance->status]);
}

static int get_instance(struct request* request) {
  struct access access;
  const int refusal = authorise(request, request->parameter, kReadOnly, &access);
  if (refusal != 0) return refusal;
  reply(request, "{\"instance\":");
  describe_instance(request, &db.instances[access.slot]);
  reply(request, "}");
  return 200;
}

static int list_instances(struct request* request) {
  if (!request->from_loopback) return refuse(request, 403, "forbidden");
  reply(request, "{\"instances\":[");
  for (int slot = 0; slot < kMaxInstances; ++slot) {
    if (db.instances[slot].id[0] != '\0') describe_instance(request, &db.instances[slot]);
  }
  reply(request, "]}");
  return 200;
}

static int list_accounts(struct request* request) {
  if (!request->from_loopback) return refuse(request, 403, "forbidden");
  reply(request, "{\"accounts\":[");
  for (struct account* account = db.accounts; account < db.accounts + kMaxAccounts; ++account) {
    if (account->address[0] == '\0') continue;
    reply(request, "{\"address\":\"%s\",\"owned_instances\":[", account->address);
    for (int slot = 0; slot < kMaxInstances; ++slot) {
      if (account->owns[slot]) reply(request, "\"%s\",", db.instances[slot].id);
    }
    reply(request, "],\"authorized_instances\":{");
    for (int slot = 0; slot < kMaxInstances; ++slot) {
      const int level = account->granted[slot];
      if (level != kNoAccess)
        reply(request, "\"%s\":\"%s\",", db.instances[slot].id, kLevels[level]);
    }
    reply(request, "}},");
  }
  reply(request, "]}");
  return 200;
}

void run_state(void) {
  static const struct route routes[] = {{"POST /v1/account/create", create_account},
                                        {"POST /v1/account/update", update_account},
                                        {"POST /v1/account/delete", delete_account},
                                        {"POST /v1/account/transfer-ownership", transfer_ownership},
                                        {"GET /v1/account/list", list_accounts},
                                        {"POST /v1/instance/create", create_instance},
                                        {"POST /v1/instance/update", update_instance},
                                        {"POST /v1/instance/*/delete", delete_instance},
                                        {"GET /v1/instance/*/get", get_instance},
                                        {"GET /v1/instance/list", list_instances},
                                        {"GET /v1/health", succeed},
                                        {0}};
  open_state("db", &db, sizeof db);
  load_spent_messages();
  serve(3004, routes);
}
