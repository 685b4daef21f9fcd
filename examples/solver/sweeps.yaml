# Twenty Jacobi sweeps, back and forth between two grids.
source: solver.cl
buffers:
  even: {values: [[0, 9, 0], [1, 0, 1], [0, 1, 0]], print: true}
  odd: {values: [[0, 9, 0], [1, 0, 1], [0, 1, 0]]}
run:
  - repeat: 20
    run:
      - kernel: sweep
        global: [1, 1]
        offset: [1, 1]
        args: [{each: [even, odd]}, {each: [odd, even]}]
