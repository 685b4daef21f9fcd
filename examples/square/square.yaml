source: square.cl
buffers:
  in: {type: float, values: [1, 2, 3, 4.5]}
  out: {type: float, count: 4}
run:
  - kernel: square
    global: 4
    args: [in, out, 4]
