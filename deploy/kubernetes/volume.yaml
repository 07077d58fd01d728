# Holds job files, inputs and outputs. Workers on several nodes mount it at once.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: tightknit-data
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 100Gi
