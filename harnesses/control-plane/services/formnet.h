/* The overlay has three nodes, and guests that join it. The hub keeps the registry of them all. */
#pragma once

#include "plumbing/service.h"
#include "plumbing/wireguard.h"

enum node { kHub, kEast, kHome, kNodeCount };
enum { kMaxPeers = 7, kMaxCandidates = 2, kEndpointTextBytes = 48 };

/* The nodes come first. An empty name marks a free place. */
struct registry {
  uint32_t version;
  struct peer {
    char name[kNameBytes];
    uint8_t host; /* The last part of its overlay address. */
    uint8_t key[kKeyBytes];
    char candidates[kMaxCandidates][kEndpointTextBytes];
  } peers[kMaxPeers];
};

/* Under service_lock. */
extern struct registry registry;
extern enum node own_node;

static inline in_addr_t overlay_address(int host) { return htonl(0x0a2a0000 + host); }

/* Makes `next` this node's registry, on disk and in the kernel. */
bool adopt_registry(const struct registry* next);

/* Starts the thread that talks to the other nodes through the tunnels. */
void start_overlay(void);
/* Tells that thread that there is a new registry to announce. */
void announce_soon(void);
