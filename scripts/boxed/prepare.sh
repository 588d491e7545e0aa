# shellcheck shell=bash
# What the suites that use a box do outside it.

require_box() {
  [[ -x ${OCTODECK_BIN:-} ]] || fail "set OCTODECK_BIN to the binary to test, or use scripts/test"
  [[ $(uname) == Linux ]] || skip "it needs Linux namespaces"
  ((EUID == 0)) || skip "it needs root, to make namespaces"
  unshare --net --mount --pid --fork true 2>/dev/null || skip "this machine does not let root make namespaces"
  { has ip && has jq && has curl && has pgrep; } || apt_install iproute2 jq curl procps ||
    skip "it needs ip, jq, curl and pgrep"
}

require_cgroups() {
  local controller
  for controller in cpu cpuacct cpuset memory devices freezer blkio pids systemd; do
    grep -Eq "^[0-9]+:(name=)?$controller:" /proc/self/cgroup && [[ -w /sys/fs/cgroup/$controller ]] ||
      skip "it needs cgroup v1, with each controller mounted on its own"
  done
}

# Debian starts a server when it is installed, unless policy-rc.d says no, as it does in containers.
install_servers() {
  local verdict=0
  [[ ! -x /usr/sbin/policy-rc.d ]] || /usr/sbin/policy-rc.d ssh start || verdict=$?
  [[ $verdict == 101 || -n ${CI:-} ]] && apt_install "$@"
}

# in_box ARGUMENT... runs scripts/boxed/box, with an empty folder in $SCRATCH and the binary in it.
in_box() {
  SCRATCH=$(mktemp -d)
  export SCRATCH
  trap 'rm -rf --one-file-system "$SCRATCH"' EXIT
  install -D "$OCTODECK_BIN" "$SCRATCH/bin/octodeck"
  env -i SCRATCH="$SCRATCH" PATH="$SCRATCH/bin:$PATH:/usr/sbin:/sbin" LANG=C.UTF-8 \
    DEADLINE_SECONDS="${DEADLINE_SECONDS:-}" scripts/boxed/box "$@"
}
