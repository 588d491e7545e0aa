#!/bin/sh
# Writes guide/oceans.md: the species, listed under their oceans.
set -eu
mkdir -p guide
sh tools/species.sh | LC_ALL=C sort -t, -k4,4 -k1,1 | awk -F, '
  BEGIN { print "# Species by ocean" }
  $4 != ocean { ocean = $4; printf "\n## %s\n\n", ocean }
  { printf "- %s (*%s*)\n", $1, $2 }
' >guide/oceans.md
cat guide/oceans.md
printf '\n\033[32mwrote\033[0m guide/oceans.md\n'
