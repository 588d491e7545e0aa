#!/bin/sh
# Octodeck's workers start git through this script, since all worktrees of a repository share its stash, its
# settings and its branches. Here a worker gets its own stash and its own identity, hooks and signing, and is never
# put on another's branch. Everything else goes to git unchanged.

git=@GIT@
case ${GIT_TRACE2_EVENT-} in */octodeck-git-trace)
  record=${GIT_TRACE2_EVENT%/*}
  [ -f "$record/octodeck-config" ] && set -- -c "includeIf.gitdir:$record.path=$record/octodeck-config" "$@"
  unset GIT_TRACE2_EVENT
  ;;
esac
case $* in *stash* | *config* | *switch* | *checkout*) ;; *) exec "$git" "$@" ;; esac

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
  config | switch | stash | show | diff | checkout | restore | cherry-pick | merge | reset | rev-parse | cat-file) ;;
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

if [ "$verb" = config ]; then
  # With a value after it, the key is being set. Husky's hooks are the repository's own.
  state='' position=0
  for word; do
    position=$((position + 1))
    [ "$position" -gt "$option_count" ] || continue
    case $state:$(printf %s "$word" | tr '[:upper:]' '[:lower:]') in
      *:--get* | *:get | *:--file* | *:-f | key:.husky*) exec "$git" "$@" ;;
      :user.* | :gpg.* | :commit.gpgsign | :core.hookspath) state=key ;;
      key:* | *:--unset* | *:unset) state=change ;;
    esac
  done
  case $state:$(printf %s "$*" | tr '[:upper:]' '[:lower:]') in
    change:*" user."* | change:*" gpg."* | change:*" commit.gpgsign"* | change:*" core.hookspath"*) ;;
    *) exec "$git" "$@" ;;
  esac
  touch "$record/octodeck-config"
  for word; do
    shift
    case $word in --local | --global | --system | --worktree) ;; *) set -- "$@" "$word" ;; esac
  done
  GIT_CONFIG=$record/octodeck-config exec "$git" "$@"
fi

# detach_from_others runs git. If that ends on a branch which this worktree was not given and did not make, it
# stays at that commit, but off the branch.
detach_from_others() {
  mine=$record/octodeck-own-branches
  before=$("$git" --git-dir="$record" for-each-ref --format='%(refname)' refs/heads)
  "$git" --git-dir="$record" symbolic-ref --quiet HEAD >>"$mine"
  "$git" "$@" || exit
  branch=$("$git" --git-dir="$record" symbolic-ref --quiet HEAD) || exit 0
  if printf '%s\n' "$before" | grep -qxF "$branch" && ! grep -qxF "$branch" "$mine"; then
    "$git" --git-dir="$record" update-ref --no-deref -m "checkout: leaving $branch" HEAD HEAD || exit
    echo "note: ${branch#refs/heads/} is not this worktree's branch, so HEAD is detached at its tip" >&2
  fi
}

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
case $verb in switch | checkout) detach_from_others "$@" ;; *) exec "$git" "$@" ;; esac
