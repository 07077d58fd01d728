# For a pod that runs tightknit with a Kubernetes profile. Its image also needs kubectl.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tightknit
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tightknit
rules:
  - {apiGroups: [kubernetes.dask.org], resources: [daskclusters], verbs: [create, delete]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tightknit
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tightknit}
subjects: [{kind: ServiceAccount, name: tightknit}]
