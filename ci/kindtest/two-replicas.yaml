name: reference with two replicas
host:
  manifests:
    - command: ["${OLMCONFORM}", reference, manifests]
  serviceAccount: olm/olm-reference
  processes:
    - name: first
      command: ["${OLMCONFORM}", reference, run, --leader-elect]
    - name: second
      command: ["${OLMCONFORM}", reference, run, --leader-elect]
deploy:
  manifests:
    - command: ["${OLMCONFORM}", reference, manifests, --replicas=2, "--image=${REFERENCE_IMAGE}"]
