#!/bin/sh
# Octodeck's workers start git through this script, since all worktrees of a repository share its stash, its
# settings and its branches. Here a worker gets its own stash and its own identity, hooks and signing, and
# keeps off others' branches. Everything else goes to git unchanged.

git=@GIT@
case ${GIT_TRACE2_EVENT-} in */octodeck-git-trace)
  record=${GIT_TRACE2_EVENT%/*}
  [ -f "$record/octodeck-config" ] && set -- -c "includeIf.gitdir:$record.path=$record/octodeck-config" "$@"
  unset GIT_TRACE2_EVENT
  ;;
esac
case $* in *stash* | *config* | *switch* | *checkout* | *branch* | *rebase*) ;; *) exec "$git" "$@" ;; esac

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
  config | switch | branch | rebase) ;;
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

if [ "$verb" = config ]; then
  # With a value after it, the key is being set. Husky's hooks are the repository's own.
  key='' is_change='' position=0
  for word; do
    position=$((position + 1))
    [ "$position" -gt "$option_count" ] || continue
    case $key:$(printf %s "$word" | tr '[:upper:]' '[:lower:]') in
      *:--file* | *:-f | ?*:.husky*) exec "$git" "$@" ;;
      :user.* | :gpg.* | :commit.gpgsign | :core.hookspath) key=$word ;;
      *:--unset* | *:unset) is_change=yes ;;
      ?*:[!-]*) is_change=yes ;;
    esac
  done
  [ -n "$key" ] || exec "$git" "$@"
  [ -n "$is_change" ] || "$git" config --file "$record/octodeck-config" "$key" >/dev/null 2>&1 || exec "$git" "$@"
  for word; do
    shift
    case $word in --local | --global | --system | --worktree) ;; *) set -- "$@" "$word" ;; esac
  done
  GIT_CONFIG=$record/octodeck-config exec "$git" "$@"
fi

branches() { "$git" --git-dir="$record" for-each-ref --format='%(refname:lstrip=2)' refs/heads; }
current() { "$git" --git-dir="$record" symbolic-ref --quiet HEAD | cut -d/ -f3-; }
# A branch is another's if this worktree was not given it and did not make it.
is_others() { printf '%s\n' "$before" | grep -qxF -- "$1" && ! grep -qxF -- "$1" "$mine"; }

# keep_off_others ARGUMENTS... runs git, unless that would move or delete another's branch. A switch to one ends at
# its commit, but off the branch.
keep_off_others() {
  mine=$record/octodeck-own-branches before=$(branches) position=0 operands=0 targets='' is_value=''
  current >>"$mine"
  for word; do
    position=$((position + 1))
    [ "$position" -gt $((option_count + 1)) ] || continue
    case $is_value$verb:$word in
      value*) is_value='' && continue ;;
      checkout:-B | checkout:-[a-z]*B | switch:-C | switch:-[a-z]*C | switch:--force-create | branch:-f | branch:--force)
        targets=${targets:-$((operands + 1))} ;;
      branch:-[dDmMC] | branch:-[a-z][dDmMC] | branch:--delete | branch:--move) targets=all ;;
      rebase:--onto | rebase:-[xsX] | rebase:--exec) is_value=value ;;
      *:-*) ;;
      *)
        operands=$((operands + 1))
        case $targets:$verb:$operands in all:* | "$operands":* | *:rebase:2)
          is_others "$word" && echo "error: $word is not this worktree's branch; work on your own" >&2 && exit 1
          ;;
        esac
        ;;
    esac
  done
  "$git" "$@" || exit
  case $verb in rebase) ;; *) branches | grep -vxF -- "$before" >>"$mine" ;; esac
  branch=$(current)
  if [ -n "$branch" ] && is_others "$branch"; then
    "$git" --git-dir="$record" update-ref --no-deref -m "checkout: leaving $branch" HEAD HEAD || exit
    echo "note: $branch is not this worktree's branch, so HEAD is detached at its tip" >&2
  fi
  exit 0
}
case $verb in branch | rebase | switch) keep_off_others "$@" ;; esac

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
[ "$verb" = checkout ] && keep_off_others "$@"
exec "$git" "$@"
