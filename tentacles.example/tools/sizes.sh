#!/bin/sh
# Writes guide/sizes.md: a bar chart of mantle lengths, largest first.
set -eu
mkdir -p guide
sh tools/species.sh | LC_ALL=C sort -t, -k5,5nr -k1,1 | awk -F, '
  BEGIN { print "# Mantle lengths\n\n```" }
  { bar = ""; for (cm = 0; cm < $5; cm += 4) bar = bar "#"; printf "%-22s %4d cm  %s\n", $1, $5, bar }
  END { print "```" }
' >guide/sizes.md
cat guide/sizes.md
printf '\n\033[32mwrote\033[0m guide/sizes.md\n'
