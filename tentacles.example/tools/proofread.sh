#!/bin/sh
# Stands in for a reviewing agent: it reads the changed files, and gives its verdict as one would.
set -eu

# The work is the latest commit. Git names its files from the repository's top.
changed=$(git diff --name-only HEAD^ HEAD)
verdict=approve
set --
for file in $changed; do
    if [ ! -s "$file" ]; then
        verdict=changes
        set -- "$@" --finding "$file: major: The file is empty or gone."
        continue
    fi
    line=$(git diff --unified=0 HEAD^ HEAD -- "$file" | sed -n 's/^@@ [^+]*+\([0-9]*\).*/\1/p' | head -n 1)
    set -- "$@" --finding "$file:$line: minor: The change starts here. No test reads this text, so look at it yourself."
done
octodeck verdict "$verdict" "$@" "I read $(echo "$changed" | xargs)."
