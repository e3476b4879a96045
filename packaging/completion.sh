#!/bin/bash
# Bash completion for reprise. Commands and options come from its help; the rest are files.

_reprise() {
  local program=$1 current=$2 previous=$3 path=() help words word
  [[ $program != \~/* ]] || program=$HOME/${program#*/}
  help=$("$program" --help)
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $help == *Subcommands:*$'\n'"  $word "* ]] || break
    [[ $word != cc && $word != c++ && $word != cargo && $word != go ]] || return 0
    path+=("$word")
    help=$("$program" "${path[@]}" --help)
  done

  if [[ $previous == --accel ]]; then
    words="auto kvm emulated"
  elif [[ $current == -* ]]; then
    words=$(grep -oE '^  -[^ ]+' <<<"$help" | tr , ' ')
  elif [[ $help == *Subcommands:* ]]; then
    words=$(sed -n '/^Subcommands:/,$s/^  \([^ ]\+\).*/\1/p' <<<"$help")
  elif [[ $help == *$'\n  TARGET '* ]] && ((COMP_CWORD == ${#path[@]} + 1)); then
    words=$("$program" targets --json | sed 's/.*"name": *"\([^"]*\)".*/\1/')$'\n'
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -W "$words" -f -- "$current")
    return 0
  fi
  mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$current")
}

complete -o default -F _reprise reprise
