# What the Deployments have in common.
apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0} # Players always have somewhere to go.
  template:
    spec:
      enableServiceLinks: false # A Service would become GATEHOLD_* variables, which are read as settings.
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 45 # SIGTERM drains, for stop-timeout-s at most.
      securityContext: {runAsNonRoot: true, fsGroup: 7100, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: server
          envFrom: [{configMapRef: {name: gatehold}}]
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: secrets, mountPath: /run/gatehold, readOnly: true}]
      volumes: [{name: secrets, secret: {secretName: gatehold, defaultMode: 0440}}]
