zebind.yaml(5)

# NAME

zebind.yaml - who may use zebind, and how much

# DESCRIPTION

_/etc/zebind.yaml_ is optional, and so is each of its keys.
*zebind --check-config* prints the settings that would apply, or the line of a
mistake.

A _size_ is a number of bytes, or has a unit: KiB to TiB (or K to T), kB to TB,
or % of the memory of the machine or control group. A _time_ needs its unit: ms,
s, min or h.

# THE DAEMON

*total_connections*: _count_ (4096)
	Open connections, for all tenants.

*total_memory*: _size_ (75%)
	Memory, for all tenants.

*spare_workers*: _count_ (2)
	Workers kept ready for new clients.

*stop_grace*: _time_ (10s)
	How long jobs may go on when the daemon stops.

*timeout_grace*: _time_ (30s)
	How long after a run's deadline its worker is killed, if it has not stopped
	the run.

*soft_devices*: auto, on or off (auto)
	Whether to offer software devices. With auto, only where there is no Intel
	GPU.

*soft_threads*: _count_ (0)
	Threads for each connection's software device; 0 is one for each processor.

*allow_unpreemptible*: true or false (false)
	Whether to offer Gen8 GPUs, on which one client's kernel stalls the rest.

# COMPILERS

*compilers* lists up to 8 installations of Intel's ocloc, with which the daemon
compiles for its clients. A product gets the first that is meant for it and
knows it. By default there is one entry with no keys; an empty list turns
compiling off. Reload the daemon after you install or upgrade one.

*products*: a target, a range or a list (all)
	Such as dg2, "bdw:icllp" or "mtl:".

*ocloc*: an absolute path (found on $PATH)
	The program itself, and not a script that starts it.

*libraries*: an absolute path (the system's)
	The folder with its libraries and, if it needs its own, a dynamic loader.

# TENANTS

A tenant is one uid on one socket. *tenants* is a list of entries. A client gets
the limits of the first that matches it, or else those under *defaults*. An
entry needs at least one of these three keys, and all that it has must match:

*user*: a name, a number or a list
	The client's uid.

*group*: a name, a number or a list
	The client's primary group, or a supplementary one.

*socket*: an absolute path
	The socket that the client connected to.

An entry's *name* labels it in *zebinctl status*.

# LIMITS

These go under *defaults* or in an entry, and hold for each tenant separately.
An entry inherits all but *allow* from the defaults.

*allow*: true or false (true)
	Whether the tenant may connect.

*connections*: _count_ (3/4 of *total_connections*, at most 1024)
	Connections open at once.

*memory*: _size_ (2/3 of *total_memory*)
	All that its connections and compilers make the daemon hold, but for 8 MiB
	for each connection.

*weight*: _count_ (1)
	Its share of a device that other tenants also want, from 1 to 10000.

*devices*: all, a name or a list (all)
	The devices that it may use: up to 16 names, such as pci-0000:03:00.0 and
	soft-dg2, or targets, such as dg2.

*run_time*: _time_ (10min)
	The longest timeout that a run may ask for.

*default_run_time*: _time_ (1min)
	The timeout of a run that gives none.

*priority*: low, normal or high (normal)
	Its place in the GPU's scheduler. For high, the daemon needs CAP_SYS_NICE.

*mid_thread_preemption*: true or false (true)
	Whether, from Xe2 on, its kernels can be stopped within a group when others
	want the GPU. That takes a routine from the product's compiler, and up to
	125 MiB of *memory* for each queue at work. Without it, a long group can get
	the GPU reset.

*strikes*: _count_ (20), *strike_period*: _time_ (5min)
	After so many strikes within the period, new connections are refused until
	enough have expired; 0 turns this off. A strike is a crash of a worker, a
	reset of the GPU, a run that uses all of *run_time* or is slow to stop, or a
	worker that ignores its deadline. On xe a kernel's stray access resets the
	GPU, and so is a strike. Waiting for a turn never is.

*compiles*: _count_ (4)
	Compilers at work at once. More wait their turn.

*compile_time*: _time_ (10min), *compile_memory*: _size_ (8GiB)
	The most that one compiler may take.

# EXAMPLE

```
defaults:
  allow: false
  memory: 2GiB
tenants:
  - name: batch
    user: [1500, 1501]
    run_time: 2h
    priority: low
  - group: users
```

# SEE ALSO

*zebind*(8), *zebinctl*(1)
