#!/bin/sh
# Sorts FILE in place, below its first COUNT lines. Usage: sort.sh FILE COUNT
set -eu
sorted=$(sed -n "1,$2p" "$1" && sed "1,$2d" "$1" | LC_ALL=C sort)
printf '%s\n' "$sorted" | tee "$1"
printf '\n\033[32msorted\033[0m %s\n' "$1"
