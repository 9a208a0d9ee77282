# One primary on its own volume, which syncs every write before it answers.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: gatehold-redis}
spec:
  serviceName: gatehold-redis
  selector: {matchLabels: {role: redis}}
  template:
    metadata: {labels: {role: redis}}
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, fsGroup: 7100, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: redis
          image: gatehold
          command: [redis-server, /run/gatehold/redis.conf, --appendonly, "yes", --appendfsync, always, --save, ""]
          ports: [{name: redis, containerPort: 6379}]
          resources: {requests: {cpu: 500m, memory: 1Gi}}
          readinessProbe: {tcpSocket: {port: redis}, periodSeconds: 2}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: data, mountPath: /var/lib/gatehold}
            - {name: secrets, mountPath: /run/gatehold, readOnly: true}
      volumes:
        - name: secrets
          secret: {secretName: gatehold, defaultMode: 0440, items: [{key: redis.conf, path: redis.conf}]}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
---
apiVersion: v1
kind: Service
metadata: {name: gatehold-redis}
spec:
  selector: {role: redis}
  ports: [{name: redis, port: 6379, targetPort: redis}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: gatehold-redis}
spec:
  podSelector: {matchLabels: {role: redis}}
  ingress:
    - from: [{podSelector: {matchLabels: {app.kubernetes.io/name: gatehold}}}]
      ports: [{port: redis}]
