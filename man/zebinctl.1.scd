zebinctl(1)

# NAME

zebinctl - run compute kernels on Intel GPUs, through zebind

# SYNOPSIS

*zebinctl* [_option_...] _command_ [_operand_...]

# COMMANDS

*exec* *--* _program_ [_argument_...]
	Run a program with zebind as its only OpenCL platform. Once it has been
	started, the exit status is the program's, as a shell would give it.

*run* _job_
	Run a job file, in YAML or JSON; see *zebinctl-job*(5). *-* is standard
	input.

*run* _kernel-file_ *--global* _size_ [_argument_...]
	Run one kernel from a .cl or .spv file, a zebin or an archive. Each argument
	is written as in a job file, by position or as _name_*=*_value_. 1,2,3 is
	short for [1, 2, 3], and *@*_path_ for {file: _path_}.

*explain* _job_
	Show the commands, state and payloads that *run* would submit, as named
	fields. Nothing is executed, and *--device* may be any target.

*compile* _source_...
	Make a zebin of OpenCL C or SPIR-V; several sources are linked. *--device*
	may list targets and ranges, as in tgllp,dg2,mtl:bmg. With more than one
	product, the result is an archive.

*inspect* _zebin_ [_kernel_]
	Show targets, signatures, SIMD width, registers, SLM, scratch, spills and
	the payload layout. It needs no daemon.

*devices*
	List the devices, best first, and say why any from Xe2 on is not preempted
	in mid-thread.

*selftest*
	Check a device with built-in kernels, and print a report for a bug.

*status*
	Show devices, tenants, connections, memory and device time.

*kill* _id_ | *uid=*_number_ | *pid=*_number_ | *socket=*_path_ ...
	End the connections that match all of these.

# OPTIONS

*-h*, *--help*, *--version*
	Show the help, or the version.

*-j*, *--json*
	Write the result, or the error, as one line of JSON.

*-q*, *--quiet*
	Leave out hints, progress and the summary.

*--socket* _path_
	The daemon's socket.

*--private*
	Start a daemon for this one command.

*-d*, *--device* _name_
	A device's name, or a target such as dg2. Given a list, as in
	tgllp,dg2,mtl:bmg, *run* runs the job on each, and reports where the results
	differ from the first one's.

*--check*
	Report out-of-bounds accesses, races, uses of unwritten memory, and barriers
	that only part of a group reaches. It needs a software device, and compiles
	source with -g.

*--profile*
	Count instructions, active lanes and memory traffic, for each kernel and its
	hottest lines. It needs the same.

*--disassemble*
	Have *inspect* show the machine code, with source lines if the zebin has any.

*--require-hardware*
	Fail rather than use the software GPU.

*-t*, *--timeout* _time_
	Give up after a time such as 10s, 200ms, 2min or 1h.

*-k*, *--kernel* _name_, *-g*, *--global* _size_, *-l*, *--local* _size_
	For a kernel with no job file. A size is such as 1024 or 640x480.

*--options* _text_
	Options for the compiler, in place of the job's. Folders after -I are
	relative to the source.

*--constants* _map_
	Specialisation constants of SPIR-V, such as '{1: 64, 2: {float: 0.5}}'.

*-o*, *--output* _file_
	Where *compile* writes; *-* is standard output. By default it is the first
	source's name with .zebin, in the working directory.

*--admin-socket* _path_
	The socket for *status* and *kill*.

*--prometheus*
	Write *status* in Prometheus's text format.

# ENVIRONMENT

*ZEBIND_SOCKET*
	The daemon's socket; by default /run/zebind/io.zebind.

*ZEBIND_DEVICE*, *ZEBIND_DEBUG*
	For the OpenCL driver: the device to offer; and, if 1, to say on standard
	error why something failed.

*ZEBIND_CHECK*
	For the OpenCL driver: if 1, to do as *--check* does.

*ZEBIND_ADMIN_SOCKET*
	The admin socket; by default /run/zebind-admin/io.zebind.admin.

*ZEBIND_OCLOC*
	An ocloc to run in place of the daemon's compiler. Without this, the one on
	$PATH is tried if the daemon has none for the product.

*XDG_CACHE_HOME*
	What the daemon has compiled is kept in _zebind_ there; by default in
	_~/.cache/zebind_.

# EXIT STATUS

Standard output carries only data. A job that fails leaves its output files as
they were.

*0* success; *1* a result was not as expected, devices disagree, a self-test failed, or *kill*
matched nothing; *2* a mistake on the command line; *3* an invalid job; *4* an
invalid zebin, or source that does not compile; *5* no such device; *6* an
unsupported feature; *7* a limit exceeded; *8* a fault; *9* a timeout; *10* the
device was lost; *11* no connection to the daemon; *12* a file or another
resource of the system failed; *13* *--check* found a bug; *130* cancelled.

# SEE ALSO

*zebinctl-job*(5), *zebind*(8), *libzebind*(3)
