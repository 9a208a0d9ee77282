# kubectl apply -k deploy/package/kubernetes, after making the two secrets that docs/deployment.md names.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [redis.yaml, servers.yaml, scaling.yaml]
labels:
  - {pairs: {app.kubernetes.io/name: gatehold}, includeSelectors: true}
images:
  - {name: gatehold, newName: gatehold, newTag: 0.1.0} # Where you pushed the image.
configMapGenerator:
  - name: gatehold
    literals:
      - GATEHOLD_LOG_FORMAT=json
      - GATEHOLD_REDIS_FILE=/run/gatehold/redis-url
      - GATEHOLD_CLUSTER_KEY_FILE=/run/gatehold/cluster-key
      - GATEHOLD_LINK_PORT=7101
patches:
  - {path: server-pod.yaml, target: {kind: Deployment}}
