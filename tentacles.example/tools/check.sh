#!/bin/sh
# Fails if the data is malformed or a link between pages is broken.
set -eu

awk -F, '
  NF != 5 { print FILENAME ":" NR ": expected 5 columns"; failed = 1 }
  NR > 1 && $5 !~ /^[0-9]+$/ { print FILENAME ":" NR ": the mantle length is not a whole number"; failed = 1 }
  seen[$1]++ { print FILENAME ":" NR ": " $1 " is listed twice"; failed = 1 }
  END { if (!failed) print "ok: " NR - 1 " species"; exit failed }
' data/species.csv

for page in README.md notes/*.md guide/*.md guide/species/*.md; do
  [ -f "$page" ] || continue
  sed -n 's/.*](\([^):#]*\)).*/\1/p' "$page" | while read -r target; do
    [ -e "$(dirname "$page")/$target" ] || { echo "$page: broken link to $target" && exit 1; }
  done
done
echo "ok: no broken links"
