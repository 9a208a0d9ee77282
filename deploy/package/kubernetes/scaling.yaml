# Servers leave one at a time, so that each can drain to the others.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: gatehold-world}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gatehold-world}
  minReplicas: 2
  maxReplicas: 16
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}]
  behavior:
    scaleDown: {stabilizationWindowSeconds: 600, policies: [{type: Pods, value: 1, periodSeconds: 120}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: gatehold-gateway}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gatehold-gateway}
  minReplicas: 2
  maxReplicas: 16
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}]
  behavior:
    scaleDown: {stabilizationWindowSeconds: 600, policies: [{type: Pods, value: 1, periodSeconds: 120}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: gatehold-world}
spec: {maxUnavailable: 1, selector: {matchLabels: {role: world}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: gatehold-login}
spec: {maxUnavailable: 1, selector: {matchLabels: {role: login}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: gatehold-gateway}
spec: {maxUnavailable: 1, selector: {matchLabels: {role: gateway}}}
