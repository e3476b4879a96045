#!/bin/sh
# Starts a small machine that runs no code of its own, with the arguments given.
set -eu
# The firmware's reset vector is "hlt; jmp hlt".
printf '%65520s\364\353\375%13s' '' '' >/run/halt.rom
exec qemu-system-x86_64 -machine pc -accel tcg,tb-size=4 -m 16 -bios /run/halt.rom \
  -nodefaults -display none -no-shutdown "$@"
