# All that a Kubernetes runner needs, in one namespace:
#
#   kubectl apply --namespace NAMESPACE --filename rbac.yaml
#   kubectl create rolebinding octodeck --namespace NAMESPACE --role octodeck --user USER
#
# Whoever can make Jobs can mount every Secret of the namespace, so give workers their own.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: octodeck
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, list, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
  # kubectl uses `get` for a WebSocket, and `create` otherwise.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get]
  # Optional: tells why a quota or a policy keeps a pod from being made.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
