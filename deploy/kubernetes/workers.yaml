# A StatefulSet only for its stable names: the state is in Kafka, so there are no volumes to keep.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: streamtm-worker
spec:
  replicas: 2
  serviceName: streamtm-worker
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: streamtm, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: streamtm, app.kubernetes.io/component: worker}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      automountServiceAccountToken: false
      # They would set STREAMTM_ variables.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # numba reads only a cache that it could write to.
        - name: kernels
          image: streamtm
          command: [cp, -R, /var/cache/streamtm/., /scratch/kernels]
          volumeMounts: [{name: scratch, mountPath: /scratch}]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      containers:
        - name: worker
          image: streamtm
          args: [serve]
          envFrom:
            - configMapRef: {name: streamtm}
            - secretRef: {name: streamtm, optional: true}
          env:
            - name: STREAMTM_WORKER_ID
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - {name: NUMBA_CACHE_DIR, value: /scratch/kernels}
            - {name: XDG_CACHE_HOME, value: /scratch/cache}
            - {name: TMPDIR, value: /scratch}
          ports: [{name: metrics, containerPort: 9464}]
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 2Gi}
          volumeMounts: [{name: scratch, mountPath: /scratch}]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes: [{name: scratch, emptyDir: {}}]
---
apiVersion: v1
kind: Service
metadata:
  name: streamtm-worker
  labels: {app.kubernetes.io/name: streamtm}
spec:
  clusterIP: None
  # A worker that restores or recovers should be scraped too.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: streamtm, app.kubernetes.io/component: worker}
  ports: [{name: metrics, port: 9464}]
