"""Times the way from a 1080p NV12 frame to YuNet's boxes, in weft and in OpenCV with ONNX Runtime, in turn.

    python benchmarks/detect.py build/release/benchmarks/bench_detect YUNET.onnx PICTURE [--threads 1,4]

The frame is the picture, twice side by side. A time is the lowest median of several rounds. It fails if the boxes differ
by half a pixel, or if weft allocates more than its list of results. It needs opencv-python-headless and onnxruntime.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

HEIGHT, WIDTH = 1080, 1920
SEEN, ROWS, COLUMNS = 360, 384, 640  # the rows that the frame fills, and the network's input
STRIDES = (8, 16, 32)
THRESHOLD, OVERLAP = 0.6, 0.3


def nv12_frame(path):
    picture = cv2.imread(path)
    if picture is None:
        raise SystemExit(f"cannot read the picture {path}")
    planar = cv2.cvtColor(cv2.resize(np.hstack([picture, picture[:, ::-1]]), (WIDTH, HEIGHT)), cv2.COLOR_BGR2YUV_I420)
    return np.vstack([planar[:HEIGHT], planar[HEIGHT:].reshape(2, -1).T.reshape(-1, WIDTH)])


class Peer:
    """It reuses its buffers, and decodes only the cells that pass the threshold."""

    def __init__(self, model, threads):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        cv2.setNumThreads(threads)
        self.session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self.names = [f"{kind}_{stride}" for kind in ("cls", "obj", "bbox") for stride in STRIDES]
        self.bgr = np.empty((HEIGHT, WIDTH, 3), np.uint8)
        self.small = np.empty((SEEN, COLUMNS, 3), np.uint8)
        self.input = np.zeros((1, 3, ROWS, COLUMNS), np.float32)
        self.cells = np.array([(x, y, s) for s in STRIDES for y in range(ROWS // s) for x in range(COLUMNS // s)], "f")

    def network(self):
        return self.session.run(self.names, {"input": self.input})

    def __call__(self, frame):
        cv2.cvtColor(frame, cv2.COLOR_YUV2BGR_NV12, self.bgr)
        cv2.resize(self.bgr, (COLUMNS, SEEN), self.small)
        for channel, plane in enumerate(cv2.split(self.small)):
            self.input[0, channel, :SEEN] = plane
        outputs = self.network()
        classes, objects, boxes = (np.concatenate(outputs[first:first + 3], 1)[0] for first in (0, 3, 6))
        scores = np.sqrt(classes * objects)[:, 0]
        likely = np.flatnonzero(scores > THRESHOLD)
        cells, boxes, scores = self.cells[likely], boxes[likely], scores[likely]
        sizes = np.exp(boxes[:, 2:]) * cells[:, 2:]
        corners = (cells[:, :2] + boxes[:, :2]) * cells[:, 2:] - sizes / 2
        kept = np.array(cv2.dnn.NMSBoxes(np.hstack([corners, sizes]), scores, THRESHOLD, OVERLAP), int)
        found = np.clip(np.hstack([corners, corners + sizes])[kept] * (WIDTH / COLUMNS), 0, [WIDTH, HEIGHT] * 2)
        return np.column_stack([found, scores[kept]])


def median_ms(work):
    times = []
    for _ in range(51):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def compare(arguments, frame, path, threads):
    peer = Peer(arguments.model, threads)
    expected = peer(frame)
    rounds = []
    for _ in range(arguments.rounds):
        time.sleep(0.3)  # the peer's threads spin for a while
        own = json.loads(subprocess.check_output([arguments.program, arguments.model, path, str(threads)]))
        rounds.append([own["frame_ms"], median_ms(lambda: peer(frame)), own["network_ms"], median_ms(peer.network)])
    weft, other, weft_network, other_network = np.min(rounds, 0)
    faces = np.array(own["faces"]).reshape(-1, 5)
    if faces.shape != expected.shape or len(faces) == 0:
        raise SystemExit(f"weft finds {len(faces)} faces, and the peer {len(expected)}")
    difference = np.abs(faces[faces[:, 0].argsort()] - expected[expected[:, 0].argsort()]).max()
    print(f"{threads:7} {weft:8.2f} {other:8.2f} {other / weft:8.2f} {weft_network:13.2f} {other_network:13.2f} "
          f"{len(faces):6} {difference:11.3f} {own['allocations']:12g}")
    if difference > 0.5 or own["allocations"] > 1:
        raise SystemExit("the boxes differ, or weft allocates too often")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("program", "model", "picture"):
        parser.add_argument(name)
    parser.add_argument("--threads", default="1,4")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    frame = nv12_frame(arguments.picture)
    print("threads  weft ms  peer ms  speedup  weft network  peer network  faces  difference  allocations")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "frame.npy"
        np.save(path, frame)
        for threads in arguments.threads.split(","):
            compare(arguments, frame, path, int(threads))


if __name__ == "__main__":
    main()
