# shellcheck shell=bash
# The kubernetes suite's inside. The daemon has only the rights of packaging/rbac.yaml.
set -euo pipefail
source scripts/boxed/scenario.sh
source scripts/boxed/cluster.sh

workers() { admin --namespace=workers "$@"; }
pod_of() { workers get pods --selector="octodeck/workspace=$1" --output='jsonpath={.items[0].metadata.name}'; }

far_side_is_empty() {
  local left
  left=$(workers get jobs,pods --output=name) && [[ -z $left ]]
}

# lose_pod NAME WORDS COMMAND... has a command end a worker's pod, whose name it is given.
lose_pod() {
  solve "$1" 'if [ -e draft ]; then echo $AGENT_KEY >>draft; else hostname >draft; echo drafted; sleep 600; fi'
  eventually shows "$terminal" drafted
  local pod
  pod=$(pod_of "$run")
  "${@:3}" "$pod" >/dev/null
  accept "$run"
  run_is "$run" ".attempt == 2 and any(.timeline[]; .reason // \"\" | test(\"$2\"))" >/dev/null ||
    failed "the reason is missing from $(api "runs/$run" | jq -c .timeline)"
  is "$(cat draft)" "$pod"$'\nfrom-the-secret'
  git rm -q draft && git -c user.name=Test -c user.email=test@example.com commit -q -m 'Drop the draft'
  passed "$1: the attempt fails with its reason, and the next goes on from the unreported work"
}

evict() {
  jq -n --arg pod "$1" '{apiVersion: "policy/v1", kind: "Eviction", metadata: {name: $pod}}' |
    admin create --raw "/api/v1/namespaces/workers/pods/$1/eviction" --filename=-
}

reported_work_needs_no_pod() {
  solve reported 'echo safe >reported'
  eventually run_is "$run" '.state == "review"'
  workers delete job "octodeck-$run" --cascade=foreground >/dev/null
  accept "$run"
  is "$(cat reported)" safe
  passed "work in review merges after its Job is gone"
}

the_memory_limit_holds() {
  solve greedy 'if [ ! -e fed ]; then echo a >fed; food=a; while true; do food=$food$food; done; fi' small
  accept "$run"
  run_is "$run" '.attempt == 2 and any(.timeline[]; .reason // "" | test("SIGKILL"))' >/dev/null ||
    failed "the reason is missing from $(api "runs/$run" | jq -c .timeline)"
  passed "a worker over its memory limit is killed, the run says so, and the next attempt keeps its files"
}

trouble_is_explained() {
  solve pending true huge
  eventually run_is "$run" '.state == "working" and (.reason | test("pending.*Insufficient cpu"))'
  eventually shows "$terminal" 'Insufficient cpu'
  octodeck discard "$run" >/dev/null
  solve forbidden true forbidden
  eventually run_is "$run" '.state == "failed" and (.reason | test("forbidden.*rbac.yaml"))'
  octodeck discard "$run" >/dev/null
  solve empty true bare
  eventually run_is "$run" '.state == "failed" and (.reason | test("octodeck.*not found"))'
  octodeck discard "$run" >/dev/null
  eventually nothing_is_left

  local report
  report=$(octodeck doctor 2>&1 || true)
  [[ $report == *'far: the cluster would take a Job'* && $report == *'forbidden: Kubernetes does not let you'* ]] ||
    failed "doctor said: $report"
  passed "a pending pod, missing rights and an image with no octodeck each say why"
}

runner() { printf '[runners.%s]\nkind = "kubernetes"\ncontext = "box"\nimage = "localhost/%s:1"\nnamespace = "%s"\n%s\n' "$@"; }

start_cluster
admin create namespace workers >/dev/null
workers apply --filename=packaging/rbac.yaml >/dev/null
workers create rolebinding octodeck --role=octodeck \
  --user="$(kubectl --kubeconfig="$cluster/owner.kubeconfig" auth whoami --output 'jsonpath={.status.userInfo.username}')" >/dev/null
workers create secret generic agent-login --from-literal=AGENT_KEY=from-the-secret >/dev/null
passed "the cluster is up"

export KUBECONFIG=$cluster/owner.kubeconfig
make_project "$(
  runner far worker workers 'secrets = ["agent-login"]'
  runner small worker workers 'memory = "200Mi"'
  runner huge worker workers 'cpu = 1000'
  runner forbidden worker default ''
  runner bare bare workers ''
)"
start_daemon
swarm_survives_the_daemon
stopping_ends_the_far_program_and_saves_its_work
lose_pod deletion 'pod was deleted' workers delete --wait=false pod
lose_pod eviction 'pod was evicted .EvictionByEvictionAPI' evict
reported_work_needs_no_pod
the_memory_limit_holds
trouble_is_explained
