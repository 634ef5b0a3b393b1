kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
# Kubernetes' own rate limits would otherwise show up as a slow OLM when scenarios run in parallel.
# One node needs no leader election, which on a busy machine only gets components restarted.
# Nothing in etcd outlives the run, so it need not wait for the disk.
kubeadmConfigPatches:
  - |
    kind: KubeletConfiguration
    maxPods: 250
    registryPullQPS: 0
    serializeImagePulls: false
  - |
    kind: ClusterConfiguration
    etcd:
      local:
        extraArgs: {unsafe-no-fsync: "true"}
    controllerManager:
      extraArgs: {leader-elect: "false", kube-api-qps: "200", kube-api-burst: "400"}
    scheduler:
      extraArgs: {leader-elect: "false"}
