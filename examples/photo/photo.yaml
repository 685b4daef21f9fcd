# A photo filter pipeline: PNG in, PNG out. Any size of photo.png will do.
source: filters.cl
timeout: 5min
buffers:
  photo: {file: photo.png}
  blurred: {like: photo, print: false}
  cartoon: {like: photo, save: cartoon.png}
run:
  - kernel: blur
    global: photo
    args: [photo, blurred]
  - kernel: cartoon
    global: photo
    args: {in: blurred, out: cartoon, levels: 5, ink: 6}
