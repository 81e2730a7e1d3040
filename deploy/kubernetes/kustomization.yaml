apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [settings.yaml, workers.yaml, page.yaml]
images:
  # Name the image that you have built and pushed.
  - {name: streamtm, newName: registry.example/streamtm, newTag: 0.1.0}
