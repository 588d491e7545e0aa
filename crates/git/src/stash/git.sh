#!/bin/sh
# Octodeck's workers start git through this script. All worktrees of a repository share one stash, so here
# each worker's worktree gets its own. Everything else goes to git unchanged.

git=@GIT@
case ${GIT_TRACE2_EVENT-} in */octodeck-git-trace) unset GIT_TRACE2_EVENT ;; esac
case $* in *stash*) ;; *) exec "$git" "$@" ;; esac

# The verb comes after git's own options, some of which take a value.
option_count=0 verb='' is_value=''
for word; do
  case $is_value$word in
    value*) is_value='' ;;
    -C | -c | --work-tree | --namespace | --config-env) is_value=value ;;
    --git-dir*) break ;;
    -*) ;;
    *) verb=$word && break ;;
  esac
  option_count=$((option_count + 1))
done
case $verb in
  stash | show | diff | checkout | restore | cherry-pick | merge | reset | rev-parse | cat-file) ;;
  *) exec "$git" "$@" ;;
esac

# locate WORD ARGUMENTS... asks rev-parse about the repository that the arguments' options lead to.
locate() {
  question=$1 left=$option_count
  shift
  for word; do
    shift
    [ "$left" -gt 0 ] && set -- "$@" "$word"
    left=$((left - 1))
  done
  "$git" "$@" rev-parse "$question" 2>/dev/null
}

record=$(locate --absolute-git-dir "$@")
own=$record/octodeck-stash
[ -f "$own/config" ] || exec "$git" "$@"
top=$(locate --show-toplevel "$@") || exec "$git" "$@"
head=$(locate HEAD "$@") || exec "$git" "$@"
printf '%s\n' "$head" >"$own/HEAD.$$" && mv -f "$own/HEAD.$$" "$own/HEAD" || exit

if [ "$verb" = stash ]; then
  case " $* " in *" stash branch "*)
    echo "error: git stash branch would leave this worktree's branch; use git stash pop" >&2
    exit 1
    ;;
  esac
  GIT_INDEX_FILE=${GIT_INDEX_FILE:-$record/index} GIT_DIR=$own GIT_WORK_TREE=$top exec "$git" "$@"
fi

# Other verbs can name an entry, and must get the worktree's own.
is_path=''
for word; do
  shift
  case $is_path$word in
    --) is_path=path ;;
    stash | refs/stash | stash[@^~:]* | refs/stash[@^~:]*)
      entry=${word%%[~:^]*}
      if id=$("$git" --git-dir="$own" rev-parse --quiet --verify "$entry"); then
        word=$id${word#"$entry"}
      elif [ "$word" != stash ] || "$git" --git-dir="$record" show-ref --quiet --verify refs/stash; then
        echo "error: $entry is not in this worktree's stash" >&2
        exit 1
      fi
      ;;
  esac
  set -- "$@" "$word"
done
exec "$git" "$@"
