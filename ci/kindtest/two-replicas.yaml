name: reference with two replicas
deploy:
  manifests:
    - command: ["${OLMCONFORM}", reference, manifests, --replicas=2, "--image=${REFERENCE_IMAGE}"]
