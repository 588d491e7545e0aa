#!/bin/sh
# Writes guide/species/NAME.md for each species.
set -eu
mkdir -p guide/species
sh tools/species.sh | while IFS=, read -r name scientific group ocean mantle slug; do
  cat >"guide/species/$slug.md" <<PAGE
# $name

*$scientific*

| Group | Look for it in the | Mantle, roughly up to |
|---|---|---|
| $group | $ocean Ocean | $mantle cm |
PAGE
  printf '\033[32mwrote\033[0m guide/species/%s.md\n' "$slug"
done
