# One pod runs the job each night on its own cores. A retry resumes where the last try stopped.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: tightknit-rings
spec:
  schedule: "0 3 * * *"
  timeZone: Europe/Brussels
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 3
      # Status 2 means wrong input, which no retry cures.
      podFailurePolicy:
        rules:
          - action: FailJob
            onExitCodes: {containerName: tightknit, operator: In, values: [2]}
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext: {runAsNonRoot: true, fsGroup: 1000, seccompProfile: {type: RuntimeDefault}}
          containers:
            - name: tightknit
              image: tightknit:local
              args: [run, /data/rings.toml, --json]
              resources:
                requests: {cpu: "4", memory: 8Gi}
                limits: {cpu: "4", memory: 8Gi}
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
              volumeMounts: [{name: data, mountPath: /data}]
          volumes:
            - name: data
              persistentVolumeClaim: {claimName: tightknit-data}
