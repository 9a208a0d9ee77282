# server-pod.yaml has the rest of each Deployment. No probe of liveness asks Redis: play goes on while it is away.
apiVersion: apps/v1
kind: Deployment
metadata: {name: gatehold-world}
spec:
  selector: {matchLabels: {role: world}}
  template:
    metadata: {labels: {role: world}}
    spec:
      containers:
        - name: server
          image: gatehold
          command: [gatehold-world]
          resources: {requests: {cpu: 500m, memory: 256Mi}}
          readinessProbe: {exec: {command: [gatehold, probe, world]}, periodSeconds: 5, timeoutSeconds: 5}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gatehold-login}
spec:
  replicas: 2
  selector: {matchLabels: {role: login}}
  template:
    metadata: {labels: {role: login}}
    spec:
      containers:
        - name: server
          image: gatehold
          command: [gatehold-login]
          resources: {requests: {cpu: 250m, memory: 256Mi}}
          readinessProbe: {exec: {command: [gatehold, probe, login]}, periodSeconds: 5, timeoutSeconds: 5}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gatehold-gateway}
spec:
  selector: {matchLabels: {role: gateway}}
  template:
    metadata: {labels: {role: gateway}}
    spec:
      containers:
        - name: server
          image: gatehold
          command: [gatehold-gateway]
          resources: {requests: {cpu: 500m, memory: 256Mi}}
          readinessProbe: {exec: {command: [gatehold, probe, gateway]}, periodSeconds: 5, timeoutSeconds: 5}
          livenessProbe: {tcpSocket: {port: players}, periodSeconds: 20, initialDelaySeconds: 30}
          args: [--tls-certificate, /run/tls/tls.crt, --tls-key, /run/tls/tls.key]
          ports: [{name: players, containerPort: 7100}, {name: web, containerPort: 7180}]
          volumeMounts: [{name: tls, mountPath: /run/tls, readOnly: true}]
      volumes: [{name: tls, secret: {secretName: gatehold-tls, defaultMode: 0440}}]
---
# On the pod's loopback, for `kubectl port-forward`.
apiVersion: apps/v1
kind: Deployment
metadata: {name: gatehold-admin}
spec:
  selector: {matchLabels: {role: admin}}
  template:
    metadata: {labels: {role: admin}}
    spec:
      containers:
        - name: server
          image: gatehold
          command: [gatehold, admin, --admin-token-file, /run/gatehold/admin-token]
          resources: {requests: {cpu: 50m, memory: 64Mi}}
---
apiVersion: v1
kind: Service
metadata: {name: gatehold}
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local # Keeps the players' own addresses, which limits go by.
  selector: {role: gateway}
  ports: [{name: players, port: 7100, targetPort: players}, {name: web, port: 443, targetPort: web}]
