---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: olm-reference
  namespace: "{{ .Namespace }}"
  labels:
    app.kubernetes.io/name: olm-reference
spec:
  replicas: {{ .Replicas }}
  selector:
    matchLabels:
      app.kubernetes.io/name: olm-reference
  template:
    metadata:
      labels:
        app.kubernetes.io/name: olm-reference
    spec:
      serviceAccountName: olm-reference
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: controller
          image: {{ printf "%q" .Image }}
          imagePullPolicy: IfNotPresent
          command: [/olm-reference, run]
          args:
            - --namespace={{ .Namespace }}
            - {{ printf "--image=%s" .Image | printf "%q" }}
            - --leader-elect
            - --metrics-address=:8080
            - --health-address=:8081
            - --package-server-address=:5443
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
            - {name: packages, containerPort: 5443}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 64Mi}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
---
apiVersion: v1
kind: Service
metadata:
  name: olm-reference
  namespace: "{{ .Namespace }}"
  labels:
    app.kubernetes.io/name: olm-reference
spec:
  selector:
    app.kubernetes.io/name: olm-reference
  ports:
    - {name: packages, port: 443, targetPort: 5443}
    - {name: metrics, port: 8080}
---
# Upstream's manifests leave a policy in this namespace that denies all traffic. Catalogs may be anywhere,
# and no rule can name the API server on every cluster.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: olm-reference
  namespace: "{{ .Namespace }}"
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: olm-reference
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 5443}, {port: 8080}, {port: 8081}]
  egress:
    - {}
