zebinctl-job(5)

# NAME

zebinctl-job - job files for zebinctl

# DESCRIPTION

A job is YAML or JSON. Paths are relative to the file.

```
source: square.cl
buffers:
  in: {type: float, values: [1, 2, 3, 4.5]}
  out: {type: float, count: 4, save: out.npy}
run:
  - kernel: square
    global: 4
    args: [in, out, 4]
```

# JOB

*zebin* or *source*
	A zebin or an archive of them; or OpenCL C or SPIR-V to compile, or a list of
	such files to link.

*options*, *constants*, *device*, *timeout*
	As the options of *zebinctl*(1), which override them.

*programs*
	In place of *zebin* or *source*: a map from names to programs, each with one
	of those, and perhaps *options* and *constants*.

*buffers*
	A map from names to buffers.

*run*
	A list of dispatches, run in order.

# BUFFER

*type*
	An OpenCL type such as float or uchar4. By default it comes from the file or
	from the kernel's parameter.

*count*, *shape*, *width*, *height*, *depth*, *like*
	The size: in elements, as a NumPy shape, by axis, or as another buffer's.

*values*, *fill*, *range*, *file*
	The first contents; otherwise zero. A file is .npy, PNG or raw bytes.
	One that looks like text gets a warning.

*image*
	A map of *kind*, *order* and *channel*, where the defaults do not suit, and
	of *levels*: a number, or *all*.

*level*
	The one level of the image to save, print or compare, from 0.

*save*, *print*
	Write the result as .npy, .png or raw bytes; or print it. A name that
	promises another format, such as .csv, gets a warning.

*expect*, *tolerance*
	Fail unless the result equals a list, a number or a file. A tolerance is a
	number, or a map of *absolute*, *relative* and *ulp*.

# DISPATCH

*kernel*
	Its name, or a unique part of its demangled name; optional if there is only
	one.

*program*
	Which of *programs* has the kernel, if several could.

*global*, *local*, *offset*
	One to three sizes, x first, or a buffer's name for its shape. With a 0 in
	*global*, nothing runs.

*args*
	A list, or a map from the parameters' names.

*repeat*
	Encode once and run this many times. With *run* in place of the other keys,
	it repeats a list of dispatches. Inside, an argument or a size may be
	{*each*: [...]}, or {*from*: _first_} with *step*, *multiply* or *divide*.

# SEE ALSO

*zebinctl*(1), and jobs.md among zebind's documents, for arguments and limits.
