#!/bin/sh
# Sets up one end of the tunnel: tunnel NAME ADDRESS PEER
set -eu
ip link add wg0 type wireguard
wg set wg0 listen-port 51820 private-key "/run/$1.key" \
  peer "$(wg pubkey <"/run/$3.key")" endpoint "$3:51820" allowed-ips 192.168.7.0/24
ip address add "$2" dev wg0
ip link set wg0 up
