#!/bin/bash
# overlay.sh GOROOT FOLDER: fills FOLDER with what takes the place of files in GOROOT/src, or joins
# them, and prints the JSON for go's -overlay. Its paths start with `${3:-FOLDER}`, for a caller
# that moves the folder afterwards.
set -euo pipefail
readonly here=${0%/*} root=$1 folder=$2 final=${3:-$2}

mkdir -p "$folder"
cp -r "$here/src/." "$folder"
"$here/../edit_sources.sh" "$here/edits" "$root/src" "$folder"

quoted() {
  local text=${1//\\/\\\\}
  echo "${text//\"/\\\"}"
}
separator='{"Replace": {'
while IFS= read -r file; do
  printf '%s\n"%s": "%s"' "$separator" "$(quoted "$root/src/$file")" "$(quoted "$final/$file")"
  separator=,
done < <(find "$folder" -type f -printf '%P\n' | sort)
echo '}}'
