# shellcheck shell=bash
# Finds or installs the programs that scripts need. Sourcing it moves to the repository's root.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit 1
target_dir=$(realpath -m "${CARGO_TARGET_DIR:-target}")

has() { command -v "$1" >/dev/null; }

fail() {
  echo "error: $*" >&2
  exit 1
}

# Ends a suite that this machine cannot run.
skip() {
  echo "skipped: $*"
  exit 77
}

# at_least FOUND WANTED compares two versions.
at_least() { [[ $(printf '%s\n' "$1" "$2" | sort -V | sed -n 1p) == "$2" ]]; }

# Names everything that is missing for a build, not only the first thing.
require_build_tools() {
  local missing=() rust node
  rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  node=20.19
  if ! has cargo; then
    missing+=("Rust $rust or later: install it with rustup")
  elif ! at_least "$(cargo --version | cut -d' ' -f2)" "$rust"; then
    missing+=("Rust $rust or later (found $(cargo --version)): run 'rustup update stable'")
  fi
  has cc || missing+=("a C compiler and linker: run 'sudo apt install build-essential'")
  has git || missing+=("git: run 'sudo apt install git'")
  if ! has node; then
    missing+=("Node.js $node or later, to build the deck")
  elif ! at_least "$(node --version | tr -d v)" "$node"; then
    missing+=("Node.js $node or later (found $(node --version)), to build the deck")
  fi
  has npm || missing+=("npm, which comes with Node.js, to build the deck")
  ((${#missing[@]} == 0)) || fail "these are missing:$(printf '\n  - %s' "${missing[@]}")"
}

# apt_install PACKAGE... fails, quietly, where apt or the right to use it is missing.
apt_install() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  has apt-get || return 1
  if ((EUID != 0)); then
    has sudo || return 1
    if [[ -t 0 ]]; then sudo -v || return 1; else sudo -n true 2>/dev/null || return 1; fi
    as_root=(sudo "${as_root[@]}")
  fi
  echo "Installing $* with apt"
  "${as_root[@]}" apt-get -qq update || echo "Going on with the package lists that apt already has"
  "${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "$@" >/dev/null
}

# conda_packages PREFIX PACKAGE... installs them there from conda-forge, unless that has been done.
conda_packages() {
  local prefix=$1
  shift
  [[ $* == "$(cat "$prefix/installed" 2>/dev/null)" ]] && return
  has micromamba || return 1
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" || return 1
  echo "$*" >"$prefix/installed"
}

# conda_tool PROGRAM puts a program on PATH, from conda-forge's package of that name if need be.
conda_tool() {
  local prefix=$target_dir/tools/$1
  has "$1" && return
  conda_packages "$prefix" "$1" || return 1
  PATH=$PATH:$prefix/bin
}

install_web_packages() {
  [[ web/node_modules/.package-lock.json -nt web/package-lock.json ]] || npm --prefix web ci --no-audit --no-fund
}
