# Workers keep nothing that matters, so they may be scaled or evicted at any time.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: reprise-worker
spec:
  replicas: 8
  selector:
    matchLabels: {app: reprise, role: worker}
  template:
    metadata:
      labels: {app: reprise, role: worker}
    spec:
      automountServiceAccountToken: false
      # A repository's build runs in bubblewrap, which needs a user namespace and a whole /proc.
      hostUsers: false
      securityContext: {runAsNonRoot: true, runAsUser: 10000, runAsGroup: 10000, fsGroup: 10000}
      containers:
        - name: worker
          image: reprise
          command: [/usr/bin/reprise, campaign, worker, /etc/reprise/campaign.toml]
          env:
            - {name: XDG_CACHE_HOME, value: /var/lib/reprise/cache}
            # Not the trackers' tokens, nor the one for HTTP.
            - name: PGPASSWORD
              valueFrom: {secretKeyRef: {name: reprise, key: PGPASSWORD}}
            - name: REDIS_PASSWORD
              valueFrom: {secretKeyRef: {name: reprise, key: REDIS_PASSWORD}}
            - name: AWS_ACCESS_KEY_ID
              valueFrom: {secretKeyRef: {name: reprise, key: AWS_ACCESS_KEY_ID}}
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom: {secretKeyRef: {name: reprise, key: AWS_SECRET_ACCESS_KEY}}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            # With a device plug-in for /dev/kvm, ask for its resource here. Without, guests run in
            # the emulated host.
            limits: {memory: 6Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            procMount: Unmasked
            seccompProfile: {type: Unconfined}
          volumeMounts:
            - {name: campaign, mountPath: /etc/reprise, readOnly: true}
            - {name: work, mountPath: /var/lib/reprise}
      volumes:
        - name: campaign
          configMap: {name: reprise-campaign}
        - name: work
          emptyDir: {}
