#!/bin/bash
# Records the reports in this folder anew: builds programs/, and runs each fault in a guest.
# Needs Go, Rust, and the headers of the guest's kernel.
# Usage: tests/triage/reports/record.sh KERNEL-HEADERS-FOLDER
set -euo pipefail
headers=$(realpath "$1")
cd "$(dirname "$0")"
reports=$PWD
reprise=$(realpath ../../../build/reprise)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp programs/* "$work"
cd "$work"

"$reprise" cc launcher.c -o launcher
clang-19 -w -fsanitize=address faults.c -o asan
clang-19 -w -fsanitize=leak faults.c -o lsan
clang-19 -w -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all faults.c -o ubsan
rustc -C overflow-checks=on panics.rs -o rust
CGO_ENABLED=0 go build -trimpath -o go panics.go
go build -race -trimpath -o race race.go
echo 'obj-m := faulty.o' >Kbuild
make -s -C "$headers" M="$work" KCFLAGS="-ffile-prefix-map=$work/=" faulty.ko
cat >target.toml <<'END'
[image]
files = { launcher = "/bin/launcher", asan = "/bin/asan", lsan = "/bin/lsan", ubsan = "/bin/ubsan", rust = "/bin/rust", go = "/bin/go", race = "/bin/race", "faulty.ko" = "/faulty.ko" }
[harness]
command = ["/bin/launcher"]
END

mkdir inputs
ask() {
  local tool=$1 start=$2
  shift 2
  for fault in "$@"; do printf %s "$start$fault" >"inputs/$tool-$fault"; done
}
ask asan '/bin/asan ' heap-read heap-write stack-write global-write overlap huge bad-free \
  use-after-free double-free use-after-return
ask lsan '/bin/lsan ' leak
ask ubsan '/bin/ubsan ' overflow divide shift index null misaligned float-cast
ask rust '/bin/rust ' index overflow unwrap assert recursion allocation
ask go '/bin/go ' index nil divide deadlock custom
ask go '/bin/race ' race
ask kernel '/faulty.ko fault=' null wild divide bug panic

"$reprise" run . inputs/* --json >runs || (($? == 77))
python3 - "$reports" inputs/* <<'END'
import json, pathlib, sys
for name, line in zip(sys.argv[2:], open("runs"), strict=True):
    run = json.loads(line)
    pathlib.Path(sys.argv[1], pathlib.Path(name).name + ".txt").write_text(run["output"])
    print(name, run["verdict"], run.get("summary"))
END
