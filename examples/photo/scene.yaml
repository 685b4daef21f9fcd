# Ray-traces photo.png, the filters' input.
source: scene.cl
buffers:
  picture: {width: 400, height: 256, save: photo.png}
run:
  - {kernel: scene, global: picture, args: [picture]}
