#!/bin/sh
# Writes guide/README.md: a link to every page that the guide has.
set -eu
cd guide
{
  printf '# Contents\n\n'
  for page in *.md species/*.md; do
    [ "$page" = README.md ] || printf -- '- [%s](%s)\n' "$(sed -n '1s/^# //p' "$page")" "$page"
  done
} >README.md
cat README.md
printf '\n\033[32mwrote\033[0m guide/README.md\n'
