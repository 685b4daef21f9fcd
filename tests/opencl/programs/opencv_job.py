# SPDX-License-Identifier: MIT
"""OpenCV's operations on UMat, which use OpenCL where they can, or on arrays.

usage: opencv_job.py umat|array FILE
"""

import sys

import cv2
import numpy as np

import pictures

colour = (pictures.scene(320, 240) * 255).astype(np.uint8)
grey = np.ascontiguousarray(colour[..., 0] // 2 + colour[..., 2] // 2)
real = grey.astype(np.float32) / 255
wrap = cv2.UMat if sys.argv[1] == "umat" else np.copy

results = {
    "cvtColor": cv2.cvtColor(wrap(colour), cv2.COLOR_RGB2YCrCb),
    "resize": cv2.resize(wrap(colour), (200, 150)),
    "GaussianBlur": cv2.GaussianBlur(wrap(grey), (5, 5), 1.2),
    "medianBlur": cv2.medianBlur(wrap(grey), 3),
    "Sobel": cv2.Sobel(wrap(real), cv2.CV_32F, 1, 0),
    "erode": cv2.erode(wrap(grey), np.ones((5, 5), np.uint8)),
    "warpAffine": cv2.warpAffine(wrap(real), np.array([[1, 0.25, -8], [0, 1, 3.5]]), (320, 240)),
    "equalizeHist": cv2.equalizeHist(wrap(grey)),
    "integral": cv2.integral(wrap(grey)),
    "dft": cv2.dft(wrap(real[:128, :256] - 0.5), flags=cv2.DFT_COMPLEX_OUTPUT),
    "gemm": cv2.gemm(wrap(real[:64, :96].copy()), wrap(real[:96, :128].copy()), 1,
                     wrap(real[:64, :128].copy()), 2),
}
arrays = {name: it.get() if isinstance(it, cv2.UMat) else it for name, it in results.items()}
np.savez(sys.argv[2], **arrays)
