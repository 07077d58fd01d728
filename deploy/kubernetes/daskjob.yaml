# One run on a cluster that the Dask operator starts and removes. Whoever reaches a scheduler can run code
# on it, so all parts use TLS, with a key that you make once:
#   openssl req -x509 -newkey rsa:3072 -nodes -days 365 -subj /CN=tightknit -keyout tls.key -out tls.crt
#   kubectl create secret tls tightknit-tls --cert tls.crt --key tls.key
apiVersion: v1
kind: ConfigMap
metadata:
  name: tightknit-tls
data:
  DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION: "True"
  DASK_DISTRIBUTED__COMM__DEFAULT_SCHEME: tls
  DASK_DISTRIBUTED__COMM__TLS__CA_FILE: /tls/tls.crt
  DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT: /tls/tls.crt
  DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY: /tls/tls.key
  DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__CERT: /tls/tls.crt
  DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__KEY: /tls/tls.key
  DASK_DISTRIBUTED__COMM__TLS__WORKER__CERT: /tls/tls.crt
  DASK_DISTRIBUTED__COMM__TLS__WORKER__KEY: /tls/tls.key
---
apiVersion: kubernetes.dask.org/v1
kind: DaskJob
metadata:
  name: tightknit-rings
spec:
  job:
    spec:
      restartPolicy: OnFailure
      securityContext: &identity {runAsNonRoot: true, fsGroup: 1000}
      containers:
        - name: job
          image: tightknit:local
          args: [run, /data/rings.toml, --workers, "4", --json]
          env: &scheduler
            - {name: DASK_SCHEDULER_ADDRESS, value: "tls://tightknit-rings-scheduler:8786"}
          envFrom: &tls [{configMapRef: {name: tightknit-tls}}]
          resources: &share
            requests: {cpu: "4", memory: 8Gi}
            limits: {cpu: "4", memory: 8Gi}
          volumeMounts: &mounts [{name: data, mountPath: /data}, {name: tls, mountPath: /tls}]
      volumes: &volumes
        - {name: data, persistentVolumeClaim: {claimName: tightknit-data}}
        - {name: tls, secret: {secretName: tightknit-tls}}
  cluster:
    spec:
      worker:
        replicas: 4
        spec:
          securityContext: *identity
          containers:
            - name: worker
              image: tightknit:local
              command: [dask, worker]
              args: [--name, $(DASK_WORKER_NAME), --nthreads, "4", --dashboard-address, "127.0.0.1:8787"]
              env: *scheduler
              envFrom: *tls
              resources: *share
              volumeMounts: *mounts
          volumes: *volumes
      scheduler:
        spec:
          securityContext: *identity
          containers:
            - name: scheduler
              image: tightknit:local
              command: [dask, scheduler]
              args: [--protocol, tls, --dashboard-address, "127.0.0.1:8787"]
              envFrom: *tls
              ports: [{name: tcp-comm, containerPort: 8786, protocol: TCP}]
              volumeMounts: *mounts
          volumes: *volumes
        service:
          type: ClusterIP
          selector: {dask.org/cluster-name: tightknit-rings, dask.org/component: scheduler}
          ports: [{name: tcp-comm, protocol: TCP, port: 8786, targetPort: tcp-comm}]
