# kubectl apply -k deploy/kubernetes, once the Secret exists. See docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - ingress.yaml
# The ConfigMap's name follows its content, so a changed config rolls the pods.
configMapGenerator:
  - name: turnway
    files: [turnway.yaml]
images:
  - name: turnway
    newName: registry.example.com/turnway
    newTag: devel
