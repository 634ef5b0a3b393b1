# kind creates whatever this file holds, and insists on something. One node needs no network daemon.
apiVersion: v1
kind: ConfigMap
metadata:
  name: pod-network
  namespace: kube-system
data:
  note: Pods are connected by the static CNI list in the node's /etc/cni/net.d.
