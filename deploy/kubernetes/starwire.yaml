apiVersion: apps/v1
kind: Deployment
metadata:
  name: starwire
  labels: &labels
    app.kubernetes.io/name: starwire
spec:
  # Kafka elects one to lead each stream, and the other stands by.
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      # A Service called starwire would otherwise add STARWIRE_ variables of its own.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: *labels
      containers:
        - name: starwire
          image: starwire
          envFrom:
            - configMapRef: {name: starwire-defaults}
            - configMapRef: {name: starwire}
            # For STARWIRE_REDIS with a password, and STARWIRE_KAFKA_OPTION.
            - secretRef: {name: starwire, optional: true}
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            # SERVICE.NAMESPACE looks like a public name, so it is added to those that you allow.
            - name: STARWIRE_ALLOWED_HOST
              value: starwire.$(POD_NAMESPACE),$(STARWIRE_ALLOWED_HOST)
          ports:
            - {name: http, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
            periodSeconds: 5
          resources:
            requests: {cpu: "1", memory: 2Gi}
            # For the default cap and retention: see "Sizing" in docs/performance.md.
            limits: {memory: 26Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: starwire-defaults
data:
  # Kubernetes leaves $(NAME) as it is written unless the variable is defined.
  STARWIRE_ALLOWED_HOST: ""
---
apiVersion: v1
kind: Service
metadata:
  name: starwire
  labels: &labels
    app.kubernetes.io/name: starwire
spec:
  selector: *labels
  ports:
    - {name: http, port: 9464, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: starwire
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: starwire
