#!/bin/sh
# Does an item as an agent might: untidily, and heeding the commit rules only once they are quoted at it.
set -eu
id=$(printf %s "$OCTODECK_TODO_TEXT" | cksum | cut -d' ' -f1)
mkdir -p src
case $1 in
  *type-empty*) git add -A && git commit -qm "feat: do item $id" ;;
  *SyntaxError*) echo "module.exports   =   $id" >"src/$id.js" && git add -A && git commit -qm "fix: mend item $id" ;;
  *)
    echo "module.exports   =   $id" >"src/$id.js"
    case $OCTODECK_TODO_TEXT in
      T001*) ;;
      T002*) echo "function (" >"src/$id.js" ;;
      T003*) git add -A && git commit -qm "feat: do item $id" ;;
      *) git add -A && git commit --no-verify -qm "feat: do item $id" -m "Co-authored-by: Agent <agent@example.com>" ;;
    esac
    ;;
esac
