# Two arenas in reserve. Each ends a minute after its last player has left, and Agones starts another.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: arena
spec:
  replicas: 2
  template:
    spec:
      ports:
        - name: game
          portPolicy: Dynamic
          containerPort: 7777
          protocol: UDP
      health:
        initialDelaySeconds: 10
        periodSeconds: 5
        failureThreshold: 3
      counters:
        players:
          count: 0
          capacity: 128 # the server's max_peers
      template:
        spec:
          containers:
            - name: arena
              image: registry.example/arena:0.1.0
              args: ["--agones", "--bots", "0", "--empty-seconds", "60"]
              resources:
                requests:
                  cpu: 250m
                  memory: 128Mi
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: ["ALL"]
