# A tiled matrix product, saved for NumPy and checked against a plain one.
source: matmul.cl
buffers:
  a: {shape: [100, 80], range: [0, 8, 0.001]}
  b: {shape: [80, 125], range: [-1, 1, 0.0002]}
  c: {shape: [100, 125], save: product.npy}
  difference: {like: c, expect: 0, tolerance: 0.001}
run:
  - kernel: matmul
    global: [128, 112]  # c's width and height, in whole tiles
    local: [16, 16]
    args: {a: a, b: b, c: c, rows: a.height, inner: a.width, columns: b.width}
  - kernel: subtract_plain_product
    global: c
    args: [a, b, c, difference, a.width]
