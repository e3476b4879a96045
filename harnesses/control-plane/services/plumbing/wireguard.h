#pragma once

#include <netinet/in.h>
#include <stdbool.h>

enum { kKeyBytes = 32, kFormnetPort = 51820 };

union endpoint {
  sa_family_t family;
  struct sockaddr_in v4;
  struct sockaddr_in6 v6;
};

/* Reads "1.2.3.4:5" or "[::1]:5". */
bool parse_endpoint(const char* text, union endpoint* endpoint);

/* Keys follow from names, which spares a test network their exchange. */
void derive_keys(const char* name, uint8_t private_key[kKeyBytes], uint8_t public_key[kKeyBytes]);

/* These configure the kernel's device wg0. */
void wireguard_listen(const uint8_t private_key[kKeyBytes]);
/* `endpoint` may be NULL, which leaves it as it is. */
void wireguard_set_peer(const uint8_t key[kKeyBytes], in_addr_t address,
                        const union endpoint* endpoint);
void wireguard_remove_peer(const uint8_t key[kKeyBytes]);
