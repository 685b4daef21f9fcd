# zebind on every node, with its socket in the node's /run/zebind. Change the image, and the group.
apiVersion: v1
kind: ConfigMap
metadata:
  name: zebind
data:
  # The daemon does not know its pod's limit on memory, so keep this below that.
  zebind.yaml: |
    total_memory: 6GiB
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: zebind
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: zebind}
  template:
    metadata:
      labels: {app.kubernetes.io/name: zebind}
    spec:
      automountServiceAccountToken: false
      priorityClassName: system-node-critical
      securityContext:
        runAsUser: 65532
        runAsGroup: 65532
        supplementalGroups: [109] # the nodes' group "render"
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # The kubelet makes the folder for root.
        - name: socket-folder
          image: localhost/zebind
          command: [chown, "65532:65532", /run/zebind]
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL], add: [CHOWN]}
          volumeMounts:
            - {name: socket, mountPath: /run/zebind}
      containers:
        - name: zebind
          image: localhost/zebind
          command: [zebind, --config, /etc/zebind/zebind.yaml]
          resources:
            limits:
              memory: 8Gi
              # From Intel's GPU device plugin; gpu.intel.com/xe for that driver. Without this line,
              # the daemon offers its software GPU.
              gpu.intel.com/i915: 1
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          readinessProbe:
            exec: {command: [zebinctl, status]}
          volumeMounts:
            - {name: socket, mountPath: /run/zebind}
            - {name: admin, mountPath: /run/zebind-admin}
            - {name: config, mountPath: /etc/zebind, readOnly: true}
      volumes:
        - {name: socket, hostPath: {path: /run/zebind, type: DirectoryOrCreate}}
        - {name: admin, emptyDir: {}}
        - {name: config, configMap: {name: zebind}}
