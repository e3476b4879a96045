apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - server.yaml
  - worker.yaml
configMapGenerator:
  - name: reprise-campaign
    files:
      - campaign.toml
images:
  # Your own image: Debian 12 with Reprise's package, and with apt's lists, by which it fetches
  # the guest's kernel.
  - name: reprise
    newTag: 0.1.0
