/* The reference state store, with one planted bug and the one route that only Formation has. */
#include "../../../harnesses/control-plane/services/plumbing/service.h"

static _Noreturn void serve_as_formation(int port, const struct route* routes);

#define serve serve_as_formation
#include "../../../harnesses/control-plane/services/state.c"  // NOLINT(bugprone-suspicious-include)
#undef serve

bool has_bug(const char* name) { return strcmp(name, "manager-raises") == 0; }

static int list_by_build(struct request* request) {
  reply(request, "{\"Success\":{\"List\":[");
  for (int slot = 0; slot < kMaxInstances; ++slot) {
    if (db.instances[slot].id[0] != '\0') describe_instance(request, &db.instances[slot]);
  }
  reply(request, "]}}");
  return 200;
}

static void serve_as_formation(int port, const struct route* routes) {
  static struct route all[32] = {{"GET /v1/instance/*/get_by_build_id", list_by_build}};
  for (int i = 0; routes[i].pattern != NULL; ++i) all[i + 1] = routes[i];
  serve(port, all);
}

int main(void) { run_state(); }
