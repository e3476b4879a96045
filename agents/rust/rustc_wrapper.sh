#!/bin/bash
# Cargo runs this in front of rustc during `reprise cargo`. RUSTFLAGS would not do: it cannot
# tell one crate from another, and it replaces the flags in a project's own configuration.
#
# REPRISE_RUST_CRATE_name  Set for a dependency that is to be instrumented like a local crate.
# REPRISE_RUST_ALL         Set if every dependency is.
# REPRISE_RUST_FUZZ        Set for a `cargo fuzz` package.
# REPRISE_RUST_WRAPPER     Changes with this file, and with what it adds to tokio.
# REPRISE_RUST_RUNTIME     Changes with the libraries that it links.
set -euo pipefail

readonly resources=${0%/*} rustc=$1
shift

name='' folder='' suffix='' for_guest='' links='' is_local=1 previous=''
for word in "$@"; do
  case "$previous $word" in
    '--crate-name '*) name=$word ;;
    '--out-dir '*) folder=$word ;;
    '-C extra-filename='*) suffix=${word#*=} ;;
    '--target '*) for_guest=1 ;;
    '--crate-type bin' | '--crate-type cdylib' | *' --test') links=1 ;;
    # Cargo silences the lints of crates from a registry or from git, and of no others.
    '--cap-lints '*) is_local='' ;;
  esac
  previous=$word
done

# Build scripts, procedural macros, and cargo's questions about the compiler.
[[ -n $for_guest && -n $folder ]] || exec "$rustc" "$@"

# The project's own flags come after `defaults`, and so win.
defaults=(--cfg reprise '--check-cfg=cfg(reprise,fuzzing)' -Cforce-unwind-tables)
required=()
[[ -z ${REPRISE_RUST_FUZZ-} ]] || defaults+=(--cfg fuzzing)

readonly chosen=REPRISE_RUST_CRATE_$name
variables=(REPRISE_RUST_ALL REPRISE_RUST_FUZZ "$chosen")

if [[ -n $is_local${REPRISE_RUST_ALL-}${!chosen-} ]]; then
  variables+=(REPRISE_RUST_WRAPPER)
  defaults+=(-Cdebuginfo=limited -Cdebug-assertions -Coverflow-checks)
  # With several units, inlining goes on after instrumentation and multiplies the hooks.
  required+=(-Ccodegen-units=1 -Cpasses=sancov-module)
  # Pruning leaves no edge in a loop that has no exit, so virtual time would stand still there.
  for option in level=3 trace-pc-guard trace-compares prune-blocks=0; do
    required+=("-Cllvm-args=-sanitizer-coverage-$option")
  done
  # These only guide the search of schedules, and a `cargo fuzz` target seldom has threads.
  if [[ -z ${REPRISE_RUST_FUZZ-} ]]; then
    required+=(-Cllvm-args=-sanitizer-coverage-trace-{loads,stores})
  fi
  # A short comparison of bytes must stay a call, or the runtime would not see its operands.
  required+=(-Cllvm-args=-max-loads-per-memcmp{,-opt-size}"=0")
  # Two panics in one function must keep their own lines, or two bugs would look like one.
  required+=(-Cllvm-args=-{enable-tail-merge,simplifycfg-sink-common}"=false")
fi

if [[ -n $links ]]; then
  variables+=(REPRISE_RUST_RUNTIME)
  # start.c says why free is left alone.
  mapfile -t linker < <(grep -vx -- '-Wl,--wrap=free' "$resources/link_flags")
  linker+=('-Wl,--undefined=LLVMFuzzerTestOneInput'
    '-Wl,--whole-archive' "$resources"/libreprise_{hooks,rust}.a '-Wl,--no-whole-archive'
    "$resources/libreprise_main.a" -lc -lgcc_s)
  # A profile's settings for single packages make cargo forget that it must not strip.
  required+=("${linker[@]/#/-Clink-arg=}" -Cstrip=none)
fi

# tokio is compiled from an edited copy. If that cannot be made, cargo.cc misses it, and warns.
arguments=("$@")
readonly copy=$folder/$name$suffix.ordered source=${CARGO_MANIFEST_DIR-}/src
if [[ $name == tokio && -z $links && ${CARGO_PKG_VERSION_MAJOR-} == 1 ]]; then
  variables+=(REPRISE_RUST_WRAPPER)
  rm -rf "$copy"
  cp -r --no-preserve=mode "$source" "$copy"
  cp -r --no-preserve=mode "$resources/tokio/src" "$copy/reprise"
  if ((CARGO_PKG_VERSION_MINOR >= 38)) &&
    "$resources/edit_sources.sh" "$resources/tokio/edits" "$source" "$copy" 2>/dev/null; then
    for i in "${!arguments[@]}"; do
      [[ ${arguments[i]} != *src/lib.rs ]] || arguments[i]=$copy/lib.rs
    done
    required+=("--remap-path-prefix=$copy=$source")
  else
    rm -rf "$copy"
  fi
fi

"$rustc" "${defaults[@]}" "${arguments[@]}" "${required[@]}"

if [[ -d $copy ]]; then
  # Cargo is to watch the originals.
  shopt -s globstar
  originals=("$source"/**/*.rs)
  originals=("${originals[@]// /\\ }")
  sed -i '/^#/!d' "$folder/$name$suffix.d"
  echo "$name: ${originals[*]}" >>"$folder/$name$suffix.d"
fi

# Cargo cannot see what we added, but it builds a crate again when a variable listed here changes.
for variable in "${variables[@]}"; do
  echo "# env-dep:$variable${!variable+=${!variable}}"
done >>"$folder/$name$suffix.d"
