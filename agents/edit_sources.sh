#!/bin/bash
# edit_sources.sh EDITS FROM TO: writes edited copies of files in FROM to the same places in TO.
#
# In EDITS, a line that is not indented names files, and each indented line after it is a command
# for `sed -E`. Every command must change every one of them, or this fails and says which did not:
# a release whose code has moved is then refused, and not half instrumented. "NEW|OLD" names a file
# that was once elsewhere.
set -euo pipefail
readonly edits=$1 from=$2 to=$3

files=()
while IFS= read -r line; do
  if [[ $line =~ ^\ *(#|$) ]]; then
    continue
  elif [[ $line != ' '* ]]; then
    read -ra files <<<"$line"
    continue
  fi
  for file in "${files[@]}"; do
    [[ -f $from/${file%|*} ]] && file=${file%|*} || file=${file#*|}
    [[ -f $to/$file ]] || install -D -m 644 "$from/$file" "$to/$file"
    LC_ALL=C sed -E -i.before "$line" "$to/$file"
    if cmp -s "$to/$file"{,.before}; then
      echo "$file has nothing that matches$line" >&2
      exit 1
    fi
    rm "$to/$file.before"
  done
done <"$edits"
