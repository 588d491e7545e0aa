# shellcheck shell=bash
# A one-node Kubernetes with RBAC, for the inside of a box with cgroups. Nothing here pulls an image.

cluster=$SCRATCH/cluster

admin() { kubectl --kubeconfig="$cluster/admin.kubeconfig" "$@"; }

# kubelet changes kernel settings that no namespace covers, and manages whatever cgroups it can see.
shield_the_machine() {
  local setting copy
  if grep -v ':/$' /proc/self/cgroup || [[ $BOX_CGROUPS != yes ]]; then
    echo "error: the box has no cgroups of its own" >&2 && exit 1
  fi
  mount --bind /proc/sys /proc/sys
  mount --bind /proc/sys/net /proc/sys/net
  mount -o remount,bind,ro /proc/sys
  for setting in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops \
    kernel/keys/root_maxkeys kernel/keys/root_maxbytes; do
    copy=$cluster/sysctl.${setting//\//.}
    cat "/proc/sys/$setting" >"$copy"
    mount --bind "$copy" "/proc/sys/$setting"
  done
  # The box began with private mounts, so this shares them only with its own containers.
  mount --make-rshared /
}

# import_image NAME ROOT makes localhost/NAME:1 of a folder. It runs as a user who is not root.
import_image() {
  local parts=$cluster/image-$1
  mkdir "$parts"
  tar -C "$2" -cf "$parts/layer.tar" .
  jq -n --arg layer "sha256:$(sha256sum <"$parts/layer.tar" | cut -c1-64)" --arg arch "$(dpkg --print-architecture)" \
    '{architecture: $arch, os: "linux", rootfs: {type: "layers", diff_ids: [$layer]},
      config: {User: "1000", Env: ["PATH=/usr/bin:/bin", "HOME=/tmp"], Cmd: ["sleep", "86400"]}}' >"$parts/config.json"
  jq -n --arg tag "localhost/$1:1" '[{Config: "config.json", RepoTags: [$tag], Layers: ["layer.tar"]}]' >"$parts/manifest.json"
  tar -C "$parts" -c manifest.json config.json layer.tar | ctr -n k8s.io images import --snapshotter native - >/dev/null
  rm -r "$parts"
}

# add_program ROOT FILE copies a program and its libraries.
add_program() {
  install -D "$2" "$1/usr/bin/${2##*/}"
  for library in $(ldd "$2" | grep -o '/[^ ]*'); do install -D "$library" "$1$library"; done
}

import_images() {
  local root=$cluster/root applet
  install -D /bin/busybox "$root/bin/busybox"
  install -d -m 1777 "$root/tmp"
  for applet in sh sleep cat hostname touch; do ln -s busybox "$root/bin/$applet"; done
  import_image bare "$root"
  add_program "$root" /usr/bin/git
  add_program "$root" "$SCRATCH/bin/octodeck"
  # Each container gets a whole copy of its image.
  strip "$root/usr/bin/octodeck" || true
  import_image worker "$root"
}

write_kubeconfig() {
  jq -n --arg token "$2" --arg authority "$cluster/certs/apiserver.crt" '{
    apiVersion: "v1", kind: "Config", "current-context": "box",
    clusters: [{name: "box", cluster: {server: "https://127.0.0.1:6443", "certificate-authority": $authority}}],
    users: [{name: "user", user: {token: $token}}],
    contexts: [{name: "box", context: {cluster: "box", user: "user"}}]}' >"$cluster/$1.kubeconfig"
}

start_control_plane() {
  local user token
  for user in admin:system:masters owner:owners; do
    token=$(openssl rand -hex 16)
    echo "$token,${user%%:*},${user%%:*},${user#*:}" >>"$cluster/tokens.csv"
    write_kubeconfig "${user%%:*}" "$token"
  done
  openssl genrsa -out "$cluster/accounts.key" 2048 2>/dev/null
  etcd --data-dir /var/lib/etcd --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 \
    --listen-peer-urls http://127.0.0.1:2380 >"$SCRATCH/etcd.log" 2>&1 &
  kube-apiserver --etcd-servers=http://127.0.0.1:2379 --bind-address=127.0.0.1 --advertise-address=127.0.0.1 \
    --endpoint-reconciler-type=none --cert-dir="$cluster/certs" --token-auth-file="$cluster/tokens.csv" \
    --authorization-mode=RBAC --service-cluster-ip-range=10.96.0.0/24 --service-account-issuer=https://localhost \
    --service-account-key-file="$cluster/accounts.key" --service-account-signing-key-file="$cluster/accounts.key" \
    --disable-admission-plugins=ServiceAccount,TaintNodesByCondition \
    --kubelet-preferred-address-types=InternalIP,Hostname >"$SCRATCH/kube-apiserver.log" 2>&1 &
  eventually admin get --raw /readyz
  local alone=(--kubeconfig="$cluster/admin.kubeconfig" --secure-port=0 --leader-elect=false)
  kube-scheduler "${alone[@]}" >"$SCRATCH/kube-scheduler.log" 2>&1 &
  kube-controller-manager "${alone[@]}" --controllers=job,garbagecollector >"$SCRATCH/kube-controllers.log" 2>&1 &
}

start_node() {
  mkdir "$cluster/cni"
  jq -n '{cniVersion: "0.4.0", name: "box", plugins: [{type: "bridge", bridge: "cni0", isGateway: true,
    ipam: {type: "host-local", subnet: "10.88.0.0/24"}}]}' >"$cluster/cni/10.conflist"
  cat >"$cluster/containerd.toml" <<TOML
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/bare:1"
restrict_oom_score_adj = true
containerd.snapshotter = "native"
cni.bin_dir = "/usr/lib/cni"
cni.conf_dir = "$cluster/cni"
TOML
  containerd --config "$cluster/containerd.toml" >"$SCRATCH/containerd.log" 2>&1 &
  eventually ctr version
  import_images
  # Its own API takes anyone, which is safe only because nothing outside the box can reach it.
  jq -n --arg plugins "$cluster/plugins" '{
    apiVersion: "kubelet.config.k8s.io/v1beta1", kind: "KubeletConfiguration", address: "127.0.0.1",
    authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}, authorization: {mode: "AlwaysAllow"},
    containerRuntimeEndpoint: "unix:///run/containerd/containerd.sock", cgroupsPerQOS: false,
    enforceNodeAllocatable: [], failSwapOn: false, makeIPTablesUtilChains: false, oomScoreAdj: 0,
    maxOpenFiles: 20000, resolvConf: "", volumePluginDir: $plugins, evictionHard: {"memory.available": "100Mi"}}' \
    >"$cluster/kubelet.json"
  kubelet --config="$cluster/kubelet.json" --kubeconfig="$cluster/admin.kubeconfig" --hostname-override=127.0.0.1 \
    >"$SCRATCH/kubelet.log" 2>&1 &
  eventually admin wait --for=condition=Ready node/127.0.0.1 --timeout=10s
}

start_cluster() {
  mkdir "$cluster"
  shield_the_machine
  start_control_plane
  start_node
}
