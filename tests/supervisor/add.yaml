zebin: kernels.zebin
buffers:
  data: {type: uint, values: [40, 1], expect: [42, 3]}
run:
  - {kernel: add, global: 2, args: [data, 2]}
