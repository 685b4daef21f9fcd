zebind(8)

# NAME

zebind - run compute kernels on Intel GPUs, for clients that have only a socket

# SYNOPSIS

*zebind* [_option_...]

# DESCRIPTION

*zebind* serves the Varlink interface *io.zebind* on Unix sockets. Each
connection gets a confined worker process with a GPU address space of its own.
Where there is no Intel GPU, software devices are offered. It also compiles for
its clients, with a confined copy of Intel's ocloc.

It runs in the foreground, as any user who can open _/dev/dri/renderD\*_.
Sockets may be passed in as *sd_listen_fds*(3) describes; the one named *admin*
is the admin socket. With no socket given or passed, it listens on the two paths
under *FILES*.

# OPTIONS

*--socket* _path_
	Listen here, with mode 0666. It may be repeated. A stale socket is replaced,
	and a live one is an error.

*--admin-socket* _path_
	Serve *zebinctl status* and *zebinctl kill* here, to root and the daemon's
	own user.

*--config* _file_
	Read settings from _file_; see *zebind.yaml*(5). By default
	_/etc/zebind.yaml_ is read if it exists, but not with *--socket* or
	*--exit-when-idle*.

*--check-config*
	Print the settings that would apply, and exit.

*--soft-devices* _mode_, *--soft-threads* _count_, *--allow-unpreemptible*
	Override the settings of the same names.

*--log-level* _level_
	*error*, *warning*, *info* (the default) or *debug*.

*--exit-when-idle*
	Exit when the last connection closes, or after 30 seconds if none comes.

*--no-confinement*
	Do not confine the workers. This is for leak checkers, and is not safe with
	untrusted clients.

*--version*, *--help*
	Print the version, or a summary of the options.

# ENVIRONMENT

*ZEBIND_DEBUG_BATCHES*
	If this is 1, launches are submitted one at a time, and each batch is logged
	as named fields, with how far it got. This sets the log level to *debug*. The
	log then holds the clients' arguments.

*ZEBIND_DEBUG_CONVOYS*
	The software GPU compiles the kernels that have much work, to run them
	faster. If this is *never* it compiles none, and if *always* all that it can.

# SIGNALS

*SIGHUP*
	Reload the configuration, and look for GPUs afresh. If the file is bad, the
	old settings stay.

*SIGTERM*, *SIGINT*
	Stop accepting, let jobs finish for *stop_grace*, and exit. A second signal
	ends them at once.

# EXIT STATUS

*0*
	It was stopped.

*1*
	It could not listen, or start a worker.

*2*
	The command line is bad.

*3*
	The settings are bad.

# FILES

_/run/zebind/io.zebind_
	The clients' socket, from *zebind.socket*. Sandboxes mount its folder.

_/run/zebind-admin/io.zebind.admin_
	The admin socket, from *zebind-admin.socket*.

_/run/zebind-tenant/NAME/io.zebind_
	A socket with limits of its own, from *zebind-tenant@*_NAME_*.socket*.

_/etc/zebind.yaml_
	The configuration.

_/usr/libexec/zebind-igc_
	Asks Intel's compiler for the routines that preempt kernels in mid-thread.
	Only the daemon starts it.

# SEE ALSO

*zebind.yaml*(5), *zebinctl*(1), *libzebind*(3)
