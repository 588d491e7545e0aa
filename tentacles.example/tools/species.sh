#!/bin/sh
# Prints the species by name, without the header, with a sixth column: the name as a file name.
set -eu
sed 1d data/species.csv | LC_ALL=C sort |
  awk -F, '{ slug = tolower($1); gsub(/[^a-z]+/, "-", slug); print $0 "," slug }'
