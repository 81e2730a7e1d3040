# The page shows people's posts and has no login, so it listens only inside its pod:
#   kubectl port-forward deployment/streamtm-page 8765
apiVersion: apps/v1
kind: Deployment
metadata:
  name: streamtm-page
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: streamtm, app.kubernetes.io/component: page}
  template:
    metadata:
      labels: {app.kubernetes.io/name: streamtm, app.kubernetes.io/component: page}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: page
          image: streamtm
          args: [watch, --page, "127.0.0.1:8765"]
          envFrom:
            - configMapRef: {name: streamtm}
            - secretRef: {name: streamtm, optional: true}
          readinessProbe:
            exec:
              command: [python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8765/')"]
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
