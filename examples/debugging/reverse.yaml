source: reverse.cl
buffers:
  data: {range: 128, save: reversed.npy}
run:
  - {kernel: reverse, global: 128, local: 64, args: [data]}
