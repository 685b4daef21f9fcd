# A client of daemonset.yaml. Its image has clinfo and the package zebind-opencl-icd.
apiVersion: v1
kind: Pod
metadata:
  name: clinfo
spec:
  restartPolicy: Never
  securityContext:
    runAsUser: 20001 # each uid is a tenant
  containers:
    - name: clinfo
      image: localhost/clinfo
      command: [clinfo, --list]
      volumeMounts:
        - {name: zebind, mountPath: /run/zebind, readOnly: true}
  volumes:
    - {name: zebind, hostPath: {path: /run/zebind, type: Directory}}
