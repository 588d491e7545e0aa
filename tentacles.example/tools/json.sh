#!/bin/sh
# Writes guide/species.json, for programs that want the data.
set -eu
mkdir -p guide
sh tools/species.sh | awk -F, '
  { printf "%s\n  {\"name\": \"%s\", \"scientificName\": \"%s\", ", NR == 1 ? "[" : ",", $1, $2
    printf "\"group\": \"%s\", \"ocean\": \"%s\", \"mantleCm\": %d}", $3, $4, $5 }
  END { print "\n]" }
' >guide/species.json
cat guide/species.json
printf '\n\033[32mwrote\033[0m guide/species.json\n'
