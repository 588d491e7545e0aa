# shellcheck shell=bash
# What Playwright needs to drive the deck. Source it after prerequisites.sh.

# Chromium comes from PATH, from $CHROMIUM or from apt; never from Playwright's own download.
find_browser() {
  [[ -n ${CHROMIUM:-} ]] || has chromium || has chromium-browser || has google-chrome ||
    apt_install chromium fonts-dejavu-core
}

build_daemon() {
  if [[ -z ${OCTODECK_BIN:-} ]]; then
    cargo build --locked --package octodeck
    OCTODECK_BIN=${target_dir:?}/debug/octodeck
  fi
  OCTODECK_BIN=$(realpath "$OCTODECK_BIN")
  export OCTODECK_BIN
}
