# shellcheck shell=bash
# The service suite's inside: systemd's user manager, with the steps of docs/install.md.
set -euo pipefail
source scripts/boxed/project.sh

export XDG_RUNTIME_DIR=/run/user/nobody
# Root writes the lists that the daemon must tick.
umask 0
as_user() { setpriv --reuid nobody --regid nogroup --clear-groups "$@"; }
octodeck() { as_user octodeck "$@"; }
git() { command git -c safe.directory="$project" "$@"; }
service() { as_user systemctl --user "$@" "$unit"; }

install_the_unit() {
  mkdir -p "$HOME/.config"/{systemd/user,octodeck}
  sed "s|^ExecStart=/usr/bin|ExecStart=$SCRATCH/bin|" packaging/octodeck@.service >"$HOME/.config/systemd/user/octodeck@.service"
  printf '%s\n' "OCTODECK_TOKEN=$OCTODECK_TOKEN" 'AGENT_KEY=from-the-file' >"$HOME/.config/octodeck/environment"
}

start_the_manager() {
  # It refuses a machine that systemd did not boot, which it tells by this folder.
  mkdir -p /run/systemd/system "$XDG_RUNTIME_DIR"
  chmod 755 "$SCRATCH"
  chown -R nobody "$HOME" "$XDG_RUNTIME_DIR" /sys/fs/cgroup/systemd
  as_user env -u OCTODECK_TOKEN /lib/systemd/systemd --user --log-target=console >"$SCRATCH/systemd.log" 2>&1 &
  eventually as_user systemctl --user is-active default.target
}

daemon_is_not() { [[ $(service show --value --property MainPID) != @(0|"$1") ]] && api health; }

agents_outlive_the_unit() {
  local before
  solve kept 'echo begun with $AGENT_KEY; while read word && [ $word != end ]; do echo $word | tee -a words; done' local
  eventually shows "$terminal" 'begun with from-the-file'
  passed "the unit serves its project, and agents get the environment file"

  for event in restart 'kill --kill-who=main --signal=KILL' stop; do
    before=$(service show --value --property MainPID)
    # shellcheck disable=SC2086 # An event may be several words.
    service $event
    if [[ $event == stop ]]; then
      ! api health || failed "the daemon outlived a stop"
      is "$(service show --value --property Result)" success
      service start
    fi
    eventually daemon_is_not "$before"
    shows "$terminal" 'begun with' || failed "the screen was lost in a $event"
    type_line "$terminal" "after-${event%% *}"
  done
  type_line "$terminal" end
  accept "$run"
  is "$(run_is "$run" .attempt) $(git show trunk:words | xargs)" '1 after-restart after-kill after-stop'
  passed "one agent works through a restart, a crash and a stop, and its work merges"
}

shutting_down_ends_everything() {
  solve ended 'echo begun; sleep 4321' local
  eventually pgrep -fx 'sleep 4321'
  octodeck shutdown --all >/dev/null
  eventually test ! -e "/sys/fs/cgroup/systemd$cgroup"
  is "$(service show --value --property ActiveState)" inactive
  passed "shutdown --all leaves no process in the unit, and systemd does not start it again"
}

install_the_unit
make_project
unit=octodeck@$(systemd-escape --path "$PWD")
start_the_manager
service enable --now
eventually api health
cgroup=$(service show --value --property ControlGroup)
agents_outlive_the_unit
shutting_down_ends_everything
