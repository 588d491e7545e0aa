#!/bin/sh
# Replaces a word in every note. Usage: replace.sh OLD NEW
set -eu
for note in notes/*.md; do
  grep -q "$1" "$note" || continue
  corrected=$(sed "s/$1/$2/g" "$note")
  printf '%s\n' "$corrected" >"$note"
  printf '\033[32mcorrected\033[0m %s\n' "$note"
done
