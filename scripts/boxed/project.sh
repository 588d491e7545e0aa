# shellcheck shell=bash
# A project and its daemon. Sourced inside the box.

[[ $$ == 1 ]] || { echo "error: this runs only inside scripts/boxed/box" >&2 && exit 1; }

export HOME=$SCRATCH/home OCTODECK_TOKEN=token-of-the-boxed-suites OCTODECK_PORT=8787 GIT_CONFIG_NOSYSTEM=1
project="$HOME/my project"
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
  local deadline=$((SECONDS + ${DEADLINE_SECONDS:-180}))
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

# make_project [RUNNERS] takes the settings' runner tables.
make_project() {
  cd "$project" || exit 1
  git init -q -b trunk
  printf '%s\n' .octodeck/ set-up >.gitignore
  head -c 3000000 /dev/urandom >large.bin
  git add . && git -c user.name=Test -c user.email=test@example.com commit -q -m Begin
  mkdir -p .octodeck
  printf '%s\n' 'agent = "shell"' 'setup = "hostname >set-up"' 'check = "test -s set-up && hostname"' "${1:-}" \
    >.octodeck/config.toml
}

# solve NAME COMMAND [RUNNER] starts a one-item tentacle, and sets $run and $terminal.
# shellcheck disable=SC2034 # They are for the suite.
solve() {
  mkdir -p ".octodeck/tentacles/$1"
  echo "- [ ] $1 \`\$ $2\`" >".octodeck/tentacles/$1/todo.md"
  eventually api "deck/tentacles/$1"
  run=$(octodeck solve "$1" 0 --runner "${3:-far}" --workspace-mode worktree --json | jq -r .runId)
  terminal=$1-todo-0
}

accept() {
  eventually run_is "$1" '.state == "review"'
  octodeck accept "$1" >/dev/null
  eventually run_is "$1" '.state == "accepted"'
}
