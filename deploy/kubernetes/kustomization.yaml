# kubectl apply --kustomize deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources: [starwire.yaml]

# Point this at wherever you pushed the image of deploy/Dockerfile.
images:
  - name: starwire
    newName: starwire
    newTag: 0.3.0

# Any option of `starwire run`. A change here restarts the pods, one at a time.
configMapGenerator:
  - name: starwire
    literals:
      - STARWIRE_BROKERS=kafka:9092
      - STARWIRE_REDIS=redis://redis:6379
      - STARWIRE_INPUT_TOPIC=news
