# shellcheck shell=bash
# The story that every kind of runner must pass, on the runner called `far`.
source scripts/boxed/project.sh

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
