# shellcheck shell=bash
# For scripts that use the binary in $octodeck as a user would, in a throwaway home.

# Moves to $scratch, and leaves only PATH of the caller's settings. Ends daemons and $helper_pids on exit.
enter_scratch_home() {
  scratch=$(realpath "$(mktemp -d)")
  helper_pids=()
  trap leave_scratch_home EXIT
  unset "${!OCTODECK_@}" "${!OCTOGENT_@}" "${!XDG_@}" "${!GIT_@}"
  export HOME=$scratch/home GIT_CONFIG_NOSYSTEM=1
  mkdir "$HOME"
  cd "$scratch" || exit 1
}

leave_scratch_home() {
  if ((${#helper_pids[@]})); then kill "${helper_pids[@]}" 2>/dev/null || true; fi
  # Terminals end by themselves once their folders are gone.
  rm -rf "$scratch"
}

# wait_until WHAT COMMAND...
wait_until() {
  local deadline=$((SECONDS + 120))
  until "${@:2}" &>/dev/null; do
    ((SECONDS < deadline)) || fail "gave up waiting for $1"
    sleep 0.1
  done
}

# start_demo DIR serves the example from a new folder, and moves there.
start_demo() {
  "${octodeck:?}" demo --dir "$1" --port 0 --no-open >/dev/null &
  helper_pids+=($!)
  wait_until "the demo" "$octodeck" -C "$1" token --link
  cd "$1" || exit 1
}

# api METHOD PATH [JSON] prints the answer of the current folder's daemon, and fails on a refusal.
api() {
  local link
  link=$("$octodeck" token --link)
  curl --silent --show-error --fail-with-body --noproxy '*' --request "$1" --data "${3:-}" \
    --header "Authorization: Bearer ${link#*#token=}" "${link%/#*}$2"
}

# expect TEXT PART
expect() { [[ $1 == *"$2"* ]] || fail "expected '$2' in: $1"; }
