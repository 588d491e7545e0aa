# shellcheck shell=bash
# A project, its daemon, and the story that every kind of runner must pass. Sourced inside the box.

[[ $$ == 1 ]] || { echo "error: this runs only inside scripts/runners/box" >&2 && exit 1; }

export HOME=$SCRATCH/home OCTODECK_TOKEN=token-of-the-runner-suites OCTODECK_PORT=8787 GIT_CONFIG_NOSYSTEM=1
project=$HOME/project
mkdir -p "$project"

passed() { echo "ok ($SECONDS s): $*"; }

failed() {
  echo "FAILED: $*"
  octodeck -C "$project" runs --json | jq '.[] | {terminalId, state, attempt, reason, check}' || true
  for id in $(api terminal-snapshots | jq -r '.[].terminalId'); do echo "== $id" && screen_of "$id"; done
  tail -n 8 "$HOME"/.local/state/octodeck/*/octodeck.log "$SCRATCH"/*.log || true
  exit 1
} >&2

# eventually COMMAND... waits for it to succeed.
eventually() {
  local deadline=$((SECONDS + 180))
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || failed "gave up waiting for: $*"
    sleep 0.3
  done
}

is() { [[ $1 == "$2" ]] || failed "expected '$2', found '$1'"; }

api() { curl --silent --fail --header "Authorization: Bearer $OCTODECK_TOKEN" "${@:2}" "http://127.0.0.1:$OCTODECK_PORT/api/$1"; }
screen_of() { api "terminals/$1/screen" | jq -r .text; }
shows() { [[ $(screen_of "$1") == *"$2"* ]]; }
type_line() { api "terminals/$1/input" --data "$(jq -n --arg line "$2" '{data: ($line + "\r")}')"; }
# run_is ID CONDITION takes a condition in jq's language.
run_is() { api "runs/$1" | jq -e "$2"; }

start_daemon() {
  octodeck -C "$project" serve --no-open >>"$SCRATCH/daemon.log" 2>&1 &
  daemon=$!
  eventually api health
}

kill_daemon() {
  kill -9 "$daemon"
  wait "$daemon" 2>/dev/null || true
}

# start_project RUNNERS takes the settings' runner tables, one of them called `far`.
start_project() {
  cd "$project" || exit 1
  git init -q -b trunk
  printf '%s\n' .octodeck/ set-up >.gitignore
  head -c 3000000 /dev/urandom >large.bin
  git add . && git -c user.name=Test -c user.email=test@example.com commit -q -m Begin
  mkdir -p .octodeck
  printf '%s\n' 'agent = "shell"' 'setup = "hostname >set-up"' 'check = "test -s set-up && hostname"' "$1" \
    >.octodeck/config.toml
  start_daemon
}

# solve NAME COMMAND [RUNNER] starts a one-item tentacle, and sets $run and $terminal.
solve() {
  mkdir -p ".octodeck/tentacles/$1"
  echo "- [ ] $1 \`\$ $2\`" >".octodeck/tentacles/$1/todo.md"
  eventually api "deck/tentacles/$1"
  run=$(octodeck solve "$1" 0 --runner "${3:-far}" --json | jq -r .runId)
  # shellcheck disable=SC2034 # It is for the suite.
  terminal=$1-todo-0
}

accept() {
  eventually run_is "$1" '.state == "review"'
  octodeck accept "$1" >/dev/null
  eventually run_is "$1" '.state == "accepted"'
}

# The suite defines far_side_is_empty.
nothing_is_left() {
  far_side_is_empty && [[ -z $(git for-each-ref refs/octodeck/remote refs/heads/octodeck) ]]
}

swarm_survives_the_daemon() {
  local index
  mkdir -p .octodeck/tentacles/app
  echo 'From the context' >.octodeck/tentacles/app/CONTEXT.md
  for index in 0 1 2; do
    echo "- [ ] Part $index \`\$ cat \$OCTODECK_TENTACLE_DIR/CONTEXT.md; read word; echo \$word >part-$index; hostname >host-$index\`"
  done >.octodeck/tentacles/app/todo.md
  eventually api deck/tentacles/app
  octodeck swarm app --runner far >/dev/null
  for index in 0 1 2; do eventually shows "app-swarm-$index" 'From the context'; done
  passed "three far workers have their context, and a live terminal"

  type_line app-swarm-0 typed-0
  kill_daemon
  start_daemon
  for index in 1 2; do type_line "app-swarm-$index" "typed-$index"; done
  for index in 0 1 2; do
    eventually run_is "app-swarm-$index" '.state == "review"'
    run_is "app-swarm-$index" '.attempt == 1 and .check.status == "passed" and .check.output != "localhost"' >/dev/null ||
      failed "the check did not pass on the far side"
    accept "$(api "runs/app-swarm-$index" | jq -r .runId)"
    is "$(git show "trunk:part-$index")" "typed-$index"
    [[ $(git show "trunk:host-$index") != localhost ]] || failed "the work was done at home"
  done
  is "$(grep -c '^- \[x\]' .octodeck/tentacles/app/todo.md)" 3
  eventually nothing_is_left
  passed "the swarm outlives a killed daemon, is checked far away, merges, and leaves nothing"
}

is_gone() { ! pgrep -fx "$1"; }

stopping_ends_the_far_program_and_saves_its_work() {
  solve stopped 'echo unreported >draft; echo begun; sleep 4321'
  eventually shows "$terminal" begun
  eventually pgrep -fx 'sleep 4321'
  octodeck terminal kill "$terminal" >/dev/null
  eventually is_gone 'sleep 4321'
  is "$(git show "$(octodeck discard "$run" --json | jq -r .savedRef):draft")" unreported
  eventually nothing_is_left
  passed "killing the terminal ends the far program, and discarding saves its unreported work"
}
