source: main.cl
options: -I plain -I "with space" -D FOLDER=computed
buffers:
  sum: {type: uint, count: 1, expect: 54321}
run:
  - {global: 1, args: [sum]}
