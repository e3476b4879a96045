/* A node's HTTP interface. Only the hub takes changes. */
#include "formnet.h"

#include <err.h>
#include <stdio.h>
#include <string.h>

#include "../identity.h"

static const char* const kNodeNames[] = {"hub", "east", "home"};

struct registry registry;
enum node own_node;

bool adopt_registry(const struct registry* next) {
  const struct registry old = registry;
  registry = *next;
  if (!commit()) return false;
  for (int i = kNodeCount; i < kMaxPeers; ++i) {
    const struct peer* peer = &next->peers[i];
    if (memcmp(peer->key, old.peers[i].key, kKeyBytes) == 0) continue;
    if (old.peers[i].host != 0) wireguard_remove_peer(old.peers[i].key);
    if (peer->host != 0) wireguard_set_peer(peer->key, overlay_address(peer->host), NULL);
  }
  return true;
}

static int find_peer(const char* name) {
  for (int i = 0; i < kMaxPeers; ++i) {
    if (strcmp(registry.peers[i].name, name) == 0) return i;
  }
  return -1;
}

static int publish(struct request* request, int place, const struct peer* peer) {
  if (own_node != kHub) return refuse(request, 403, "ask the hub");
  struct registry next = registry;
  next.peers[place] = *peer;
  ++next.version;
  if (!adopt_registry(&next)) return refuse(request, 500, "cannot save");
  announce_soon();
  return succeed(request);
}

static int join(struct request* request) {
  const char* name = text_at(request->json, "name");
  if (!is_name(name)) return refuse(request, 400, "bad name");
  if (find_peer(name) >= 0) return refuse(request, 409, "a member already");
  unsigned taken = 1;
  for (int i = 0; i < kMaxPeers; ++i) taken |= 1U << registry.peers[i].host;
  struct peer peer = {.host = __builtin_ctz(~taken)};
  if (has_bug("join-race")) RELEASE_LOCK_BRIEFLY();
  copy_name(peer.name, name);
  /* Guests never send, so any 32 bytes serve as a key. */
  hash_sha256(name, strlen(name), peer.key);
  const int place = find_peer("");
  return place >= 0 ? publish(request, place, &peer) : refuse(request, 409, "no room");
}

static int leave(struct request* request) {
  const char* name = text_at(request->json, "name");
  const int place = is_name(name) ? find_peer(name) : -1;
  if (place < kNodeCount) return refuse(request, 404, "no such guest");
  return publish(request, place, &(struct peer){0});
}

static int set_candidates(struct request* request) {
  int host = 0;
  sscanf(request->parameter, "10.42.0.%3d", &host);
  int place = 0;
  while (place < kMaxPeers && registry.peers[place].host != host) ++place;
  if (host == 0 || place == kMaxPeers) return refuse(request, 404, "no such member");
  if (!cJSON_IsArray(request->json) || cJSON_GetArraySize(request->json) > kMaxCandidates) {
    return refuse(request, 400, "not a short list");
  }
  struct peer peer = registry.peers[place];
  memset(peer.candidates, 0, sizeof peer.candidates);
  for (int i = 0; i < cJSON_GetArraySize(request->json); ++i) {
    const char* text = cJSON_GetStringValue(cJSON_GetArrayItem(request->json, i));
    union endpoint endpoint;
    if (text == NULL || strlen(text) >= kEndpointTextBytes || !parse_endpoint(text, &endpoint)) {
      return refuse(request, 400, "malformed endpoint");
    }
    memcpy(peer.candidates[i], text, strlen(text) + 1);
  }
  return publish(request, place, &peer);
}

static int fetch(struct request* request) {
  reply(request, "{\"version\":%u,\"peers\":[", registry.version);
  for (const struct peer* peer = registry.peers; peer < registry.peers + kMaxPeers; ++peer) {
    if (peer->host == 0) continue;
    reply(request, "{\"name\":\"%s\",\"ip\":\"10.42.0.%d\",\"candidates\":[", peer->name,
          peer->host);
    for (int i = 0; i < kMaxCandidates && peer->candidates[i][0] != '\0'; ++i) {
      reply(request, "\"%s\",", peer->candidates[i]);
    }
    reply(request, "]},");
  }
  reply(request, "]}");
  return 200;
}

static int bootstrap(struct request* request) {
  reply(request, "{\"id\":\"%s\",\"ip\":\"10.42.0.%d\"}", kNodeNames[own_node], own_node + 1);
  return 200;
}

void run_formnet(const char* node_name) {
  static const struct route routes[] = {{"POST /join", join},
                                        {"POST /leave", leave},
                                        {"POST /*/candidates", set_candidates},
                                        {"GET /fetch", fetch},
                                        {"GET /bootstrap", bootstrap},
                                        {"GET /health", succeed},
                                        {0}};
  const int index = index_of(node_name, kNodeNames, kNodeCount);
  if (index < 0) errx(2, "there is no node `%s`", node_name);
  own_node = index;
  for (int node = 0; node < kNodeCount; ++node) {
    uint8_t private_key[kKeyBytes];
    derive_keys(kNodeNames[node], private_key, registry.peers[node].key);
    copy_name(registry.peers[node].name, kNodeNames[node]);
    registry.peers[node].host = node + 1;
    if (node == index) wireguard_listen(private_key);
  }
  open_state("registry", &registry, sizeof registry);
  start_overlay();
  serve(kFormnetPort, routes);
}
