# A sample of /etc/zebind.yaml. The values that are set here are the defaults, so keep only the lines
# that you change. See zebind.yaml(5).

total_connections: 4096
total_memory: 75%
spare_workers: 2
stop_grace: 10s
timeout_grace: 30s

soft_devices: auto
soft_threads: 0
allow_unpreemptible: false

# A product gets the first compiler that is meant for it and knows it. By default there is one: the
# ocloc on $PATH.
compilers:
#  - products: "mtl:"
#    ocloc: /opt/intel/bin/ocloc
#    libraries: /opt/intel/lib
#  - ocloc: /usr/bin/ocloc

# For each tenant: one uid on one socket.
defaults:
  allow: true
  # These two follow the totals unless they are set.
  # connections: 1024
  # memory: 50%
  weight: 1
  devices: all
  run_time: 10min
  default_run_time: 1min
  priority: normal
  mid_thread_preemption: true
  strikes: 20
  strike_period: 5min
  compiles: 4
  compile_time: 10min
  compile_memory: 8GiB

# The first entry that matches a client replaces the defaults that it names.
tenants:
#  - name: batch
#    user: [1500, 1501]
#    run_time: 2h
#    weight: 3
#    devices: [dg2]
#  - name: flatpaks
#    socket: /run/zebind-tenant/flatpak/io.zebind
#    connections: 16
#    memory: 1GiB
