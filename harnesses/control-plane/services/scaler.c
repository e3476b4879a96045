/* The scaler: one cluster, one operation at a time. Every reply ends with the whole status. */
#include <string.h>

#include "cluster.h"

enum phase {
  kRequested,
  kInstancePreparing = 4,
  kConfiguring,
  kCompleted = 8,
  kFailed,
  kCanceled,
  kPhaseCount
};
enum { kChecksToEvict = 3, kBackupBytes = 256 };

static const char* const kPhases[] = {
    "Requested",         "Validating",  "Planning",  "ResourceAllocating",
    "InstancePreparing", "Configuring", "Verifying", "Finalizing",
    "Completed",         "Failed",      "Canceled"};

static struct {
  int least, most, last_id;
  struct membership now;
  struct operation {
    int number, target, steps;
    uint8_t history[kPhaseCount];
    bool rolled_back;
    struct membership earlier;
  } operation;
} cluster = {.least = 1, .most = 5, .last_id = 3, .now = {3, {{1, 1, 0}, {2, 2, 0}, {3, 3, 0}}}};

static struct operation* const operation = &cluster.operation;

static int phase(void) {
  return operation->steps > 0 ? operation->history[operation->steps - 1] : kCompleted;
}

static bool is_active(void) { return phase() < kCompleted; }
static bool is_idle(void) { return !is_active() && (phase() != kFailed || operation->rolled_back); }
static bool fits_policy(int size) { return size >= cluster.least && size <= cluster.most; }

static int answer(struct request* request, int status) {
  reply(request, "{\"operation\":%d,\"phases\":[", operation->number);
  for (int i = 0; i < operation->steps; ++i)
    reply(request, "\"%s\",", kPhases[operation->history[i]]);
  reply(request, "],\"rolled_back\":%s,\"target\":%d,\"min\":%d,\"max\":%d,\"members\":[",
        operation->rolled_back ? "true" : "false", operation->target, cluster.least, cluster.most);
  for (int i = 0; i < cluster.now.count; ++i) {
    const struct member* member = &cluster.now.members[i];
    reply(request, "{\"id\":%d,\"ip\":\"10.43.0.%d\"},", member->id, member->host);
  }
  reply(request, "]}");
  return status;
}

static int save(struct request* request) { return answer(request, commit() ? 200 : 500); }
static int show_status(struct request* request) { return answer(request, 200); }

static struct member new_member(void) {
  unsigned taken = 1;
  for (int i = 0; i < cluster.now.count; ++i) taken |= 1U << cluster.now.members[i].host;
  return (struct member){.id = ++cluster.last_id, .host = __builtin_ctz(~taken)};
}

static void enter(int next) {
  operation->history[operation->steps++] = next;
  while (next == kInstancePreparing && cluster.now.count < operation->target) {
    cluster.now.members[cluster.now.count] = new_member();
    ++cluster.now.count;
  }
  if (next == kConfiguring) cluster.now.count = operation->target;
  if (next == kCanceled) cluster.now = operation->earlier;
}

static int start(struct request* request) {
  const int target = number_at(request->json, "target");
  if (!is_idle()) return answer(request, 409);
  if (has_bug("double-start")) RELEASE_LOCK_BRIEFLY();
  if (!fits_policy(target)) return answer(request, 422);
  *operation =
      (struct operation){.number = operation->number + 1, .target = target, .earlier = cluster.now};
  enter(kRequested);
  return save(request);
}

/* Makes one transition. */
static int transit(struct request* request) {
  const int next = index_of(text_at(request->json, "phase"), kPhases, kPhaseCount);
  if (!is_active() || (next != phase() + 1 && next < kFailed)) return answer(request, 409);
  enter(next);
  return save(request);
}

/* Goes through the phases up to the given one. Those that change the members are saved. */
static int advance(struct request* request) {
  const int last = index_of(text_at(request->json, "phase"), kPhases, kCompleted + 1);
  if (last <= phase()) return answer(request, 409);
  while (phase() < last) {
    enter(phase() + 1);
    const bool is_saved =
        phase() == kInstancePreparing || phase() == kConfiguring || phase() == last;
    if (is_saved && !commit()) return answer(request, 500);
  }
  return answer(request, 200);
}

static int roll_back(struct request* request) {
  if (phase() != kFailed || operation->rolled_back) return answer(request, 409);
  operation->rolled_back = true;
  if (has_bug("early-rollback") && !commit()) return answer(request, 500);
  cluster.now = operation->earlier;
  return save(request);
}

static int set_policy(struct request* request) {
  const int least = number_at(request->json, "min");
  const int most = number_at(request->json, "max");
  if (least < 1 || most > kMaxMembers) return answer(request, 422);
  if (!is_idle() || cluster.now.count < least || cluster.now.count > most)
    return answer(request, 409);
  cluster.least = least;
  cluster.most = most;
  return save(request);
}

/* A member that fails three checks in a row is replaced. An unclear answer counts for nothing. */
static int report_health(struct request* request) {
  const int place = number_at(request->json, "place");
  if (place < 0 || place >= cluster.now.count) return answer(request, 404);
  if (!is_idle()) return answer(request, 409);
  struct member* member = &cluster.now.members[place];
  const char* said = text_at(request->json, "answer");
  if (strcmp(said, "up") == 0) {
    if (!has_bug("flap-evicts")) member->failed_checks = 0;
  } else if (strcmp(said, "down") != 0) {
    return answer(request, 422);
  } else if (++member->failed_checks >= kChecksToEvict) {
    *member = new_member();
  }
  return save(request);
}

static int back_up(struct request* request) {
  if (!is_idle()) return refuse(request, 409, "an operation is under way");
  char text[kBackupBytes];
  const size_t size = write_backup(&cluster.now, text, sizeof text);
  if (!replace_file("backup", text, size)) return refuse(request, 500, "cannot save");
  reply(request, "{\"backup\":\"%s\"}", text);
  return 200;
}

/* From the request's text, or else from the last backup on disk. */
static int restore(struct request* request) {
  if (!is_idle()) return answer(request, 409);
  const bool is_own = member_of(request->json, "backup") == NULL;
  char own[kBackupBytes] = "";
  if (is_own) load_file("backup", own, sizeof own - 1);
  struct membership restored;
  if (!read_backup(is_own ? own : text_at(request->json, "backup"), is_own, &restored)) {
    return answer(request, 422);
  }
  if (!fits_policy(restored.count)) return answer(request, 409);
  cluster.now = restored;
  return save(request);
}

void run_scaler(void) {
  static const struct route routes[] = {
      {"POST /v1/scaling/start", start},       {"POST /v1/scaling/transition", transit},
      {"POST /v1/scaling/advance", advance},   {"POST /v1/scaling/rollback", roll_back},
      {"POST /v1/scaling/policy", set_policy}, {"POST /v1/scaling/health", report_health},
      {"POST /v1/scaling/backup", back_up},    {"POST /v1/scaling/restore", restore},
      {"GET /v1/scaling/status", show_status}, {0}};
  open_state("cluster", &cluster, sizeof cluster);
  serve(3005, routes);
}
