/* Changes the tunnel's settings through its netlink interface, as `wg set` does. */
#pragma once

#include <stddef.h>
#include <stdint.h>

void open_settings(void);

/* Reads all of them back. */
void list_settings(void);

/* `attributes` are WGDEVICE_A_*, in netlink's encoding. */
void set_device(const uint8_t* attributes, uint8_t size);

/* `attributes` are WGPEER_A_*. Peer 0 is the other end of the tunnel, and the rest are made up. */
void set_peer(uint8_t peer, const uint8_t* attributes, uint8_t size);

void set_link(int up);
