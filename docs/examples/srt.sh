#!/bin/sh
# A `sandbox_command` for sandbox-runtime, which adds a list of domains to Octodeck's rules for files.
# Tools and hooks reach their terminal through a Unix socket, so those are allowed.
network='{
  "allowedDomains": ["api.anthropic.com", "api.openai.com", "registry.npmjs.org"],
  "deniedDomains": [],
  "allowAllUnixSockets": true
}'

# Where the sandbox cannot change it.
settings=$(mktemp /tmp/octodeck-srt.XXXXXX) || exit
trap 'rm -f "$settings"' EXIT
printf '{"filesystem": %s, "network": %s, "allowPty": true}' "$OCTODECK_SANDBOX_FILESYSTEM" "$network" >"$settings"
# srt leaves empty dotfiles in the folder that it starts in, which would be taken for the worker's.
workspace=$PWD
cd / || exit
# shellcheck disable=SC2016
srt --settings "$settings" -- sh -c 'cd "$0" && exec "$@"' "$workspace" "$@"
