# shellcheck shell=bash
# The ssh suite's inside: a real sshd on a second host, joined by a cable that can be pulled.
set -euo pipefail
source scripts/boxed/scenario.sh

far_home=$SCRATCH/far
keys=$SCRATCH/keys

start_far_host() {
  mkdir -p "$far_home/.local/bin" "$keys" /run/sshd
  ln "$SCRATCH/bin/octodeck" "$far_home/.local/bin/"
  for key in host user stranger; do ssh-keygen -q -t ed25519 -N '' -f "$keys/$key"; done
  printf '%s\n' 'ListenAddress 10.77.0.2' "HostKey $keys/host" "AuthorizedKeysFile $keys/user.pub" \
    'StrictModes no' 'UsePAM no' 'PasswordAuthentication no' 'KbdInteractiveAuthentication no' \
    'PermitUserRC no' 'PidFile none' "SetEnv HOME=$far_home" >"$keys/sshd_config"
  echo "10.77.0.2 $(cat "$keys/host.pub")" >"$keys/known_hosts"
  printf '%s\n' 'Host build-box' "IdentityFile $keys/user" 'Host locked-box' "IdentityFile $keys/stranger" 'Host *' \
    'HostName 10.77.0.2' 'IdentitiesOnly yes' 'IdentityAgent none' "UserKnownHostsFile $keys/known_hosts" >"$keys/config"
  # ssh finds its settings by the password file, not by HOME.
  printf '#!/bin/sh\nexec %s -F %s "$@"\n' "$(command -v ssh)" "$keys/config" >"$SCRATCH/bin/ssh"
  chmod +x "$SCRATCH/bin/ssh"
  hash -r

  ip netns add far
  ip link add cable type veth peer name cable netns far
  ip address add 10.77.0.1/24 dev cable
  ip link set cable up
  ip -n far address add 10.77.0.2/24 dev cable
  ip -n far link set cable up
  # It has its own name, and cannot see the daemon's files.
  ip netns exec far unshare --uts --mount sh -c 'hostname build-box && mount -t tmpfs none "$HOME" && exec "$@"' - \
    "$(command -v sshd)" -D -f "$keys/sshd_config" -E "$SCRATCH/sshd.log" &
  eventually ssh build-box true
}

far_side_is_empty() { [[ -z $(ls -A "$far_home/.local/share/octodeck-remote") ]]; }

a_pulled_cable_only_reconnects() {
  solve cut 'echo once >>count; echo begun; until [ -e ~/go ]; do sleep 0.1; done; echo meanwhile; read word; echo $word >word'
  eventually shows "$terminal" begun
  ip -n far link set cable down
  touch "$far_home/go"
  eventually run_is "$run" '.state == "working" and (.reason | startswith("Waiting for its runner"))'
  ip -n far link set cable up
  eventually run_is "$run" '.reason == null'
  eventually shows "$terminal" $'begun\nmeanwhile'
  type_line "$terminal" afterwards
  accept "$run"
  is "$(cat count word)" $'once\nafterwards'
  eventually nothing_is_left
  passed "a silent cut is noticed and shown; the same program goes on, with its screen"
}

a_lost_folder_costs_one_attempt() {
  solve wiped 'if [ -e ~/wiped ]; then touch again; else echo begun; sleep 600; fi'
  eventually shows "$terminal" begun
  touch "$far_home/wiped"
  eventually rm -rf "$far_home/.local/share/octodeck-remote"/*/"$run"
  accept "$run"
  run_is "$run" '.attempt == 2 and any(.timeline[]; .reason // "" | test("worker was lost"))' >/dev/null ||
    failed "the loss was not recorded"
  eventually nothing_is_left
  passed "a deleted far folder costs one attempt, and the next starts in a new one"
}

a_refused_login_is_explained() {
  local report
  report=$(octodeck doctor 2>&1 || true)
  [[ $report == *'build-box has octodeck'* && $report == *'cannot log in to locked-box'* ]] || failed "doctor said: $report"
  solve locked true locked
  eventually run_is "$run" '.state == "failed" and (.reason | test("Permission denied"))'
  octodeck discard "$run" >/dev/null
  passed "a refused login fails the run at once, and doctor tells it too"
}

start_far_host
make_project $'[runners.far]\nkind = "ssh"\nhost = "build-box"\n[runners.locked]\nkind = "ssh"\nhost = "locked-box"'
start_daemon
swarm_survives_the_daemon
stopping_ends_the_far_program_and_saves_its_work
a_pulled_cable_only_reconnects
a_lost_folder_costs_one_attempt
a_refused_login_is_explained
