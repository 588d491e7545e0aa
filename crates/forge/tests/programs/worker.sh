#!/bin/sh
# A scripted worker, for items that read "Write WORD to FILE". Its prompt is $1.
word=$(echo "$OCTODECK_TODO_TEXT" | sed 's/.*Write \([a-z]*\) to.*/\1/')
file=$(echo "$OCTODECK_TODO_TEXT" | sed 's/.* to \([a-z]*\).*/\1/')
printf '%s\nIt sees: %s\n%s\n' "$1" "$(echo ./*)" "$(env)" >>"$HOME/told-$file" 2>/dev/null

case $1 in
  *"left to resolve"*) sed -i '/^[<=>]\{7\}/d' "$file" ;;
  *"CI fails"*) [ "$word" = hopeless ] || echo mended >"$file" ;;
  *"with this feedback"*) echo reviewed >>"$file" ;;
  *) echo "$word" >>"$file" ;;
esac
octodeck report "done" "Wrote $word, as @everyone asked"
