"""The rows of the scoreboard, and the case of a benchmark program that each comes from."""

from typing import NamedTuple


class Workload(NamedTuple):
    program: str
    title: str
    case: str  # a regular expression; among several cases, the one with the lowest ratio counts
    # The least work on a GPU. The CPU's programs report their own, with the limits.
    bytes: float = 0
    operations: float = 0
    group: str = ""  # the published table has one row for each group

    @property
    def part(self):
        return "gpu" if self.program.startswith("gpu") else "cpu"


PIXELS = 3840 * 2160
OPERAND = 256 << 20


def group(name, rows):
    return [(*(*row, 0, 0)[:4], name) for row in rows]


BY_PROGRAM = {
    "edges": [("Edge chain, 1080p", "edge_chain/height:1080/width:1920")],
    "photograph": [("Edge chain, 1900 x 1050", "opencv"), ("Edge chain, beside a compiler", "halide")],
    "vision": [
        *group("vision functions", [
            ("Gray", "gray"),
            ("NV12 to RGB", "nv12_to_rgb"),
            ("Gaussian 5 x 5", "gaussian_5x5"),
            ("Box 3 x 3", "box_3x3"),
            ("Sobel 3 x 3", "sobel_3x3"),
            ("Median 3 x 3", "median_3x3"),
            ("Dilate 3 x 3", "dilate_3x3"),
            ("Pyramid step down", "pyr_down"),
            ("Resize by 1.5", "resize"),
            ("Affine warp", "warp_affine"),
            ("Integral", "integral"),
            ("Equalize", "equalize"),
            ("Canny", "canny"),
            ("Harris response", "harris_response"),
            ("FAST", "fast_corners"),
            ("Lucas-Kanade", "track_points"),
        ]),
        *group("camera and region functions", [
            ("RGB to HSV", "rgb_to_hsv"),
            ("HSV to RGB", "hsv_to_rgb"),
            ("Demosaic", "demosaic"),
            ("Letterbox", "letterbox"),
            ("Undistort", "undistort(_fisheye)?"),
            ("Otsu's threshold", "otsu"),
            ("Adaptive threshold", "adaptive_threshold"),
            ("Bilateral filter", "bilateral(_rgb)?"),
            ("CLAHE", "clahe"),
            ("Template matching", "match_template_32"),
            ("Connected components", "connected_components"),
            ("Distance transform", "distance_transform"),
            ("Contours", "find_contours"),
        ]),
        ("NV12 to a network's input, 640²", "preprocess_640"),
        ("NV12 to a network's input, 608²", "preprocess_608"),
        ("NV12, undistorted, to 608²", "preprocess_undistorted_608"),
    ],
    "expressions": [("a * b + c, 16 elements", "against_[^/]*/16")],
    "small": [
        ("a * b + a, 5 x 5", "map/5"),
        ("Adding a row, 5 x 5", "broadcast/5"),
        ("matmul, 5 x 5", "product/5"),
        ("sum(a, 0), 5 x 5", "reduction/5"),
    ],
    "table": group("large statements", [
        ("a * b + c, 16M", "multiply_add/4096/4096"),
        ("GELU, 1M", "gelu/1024/1024"),
        ("Adding a column, 2048²", "column_broadcast/2048/2048"),
        ("Adding two slices, 2048²", "slices/2048/2048"),
        ("a + transpose(b), 2048²", "transposed_add/2048/2048"),
        ("sum(a, 0), 2048²", "column_sums/2048/2048"),
        ("Softmax, 4096 x 1024", "softmax/4096/1024"),
        ("Layer norm, 4096 x 1024", "layer_norm/4096/1024"),
        ("Saturating add, 1080p", "saturating_add/1080/1920"),
    ]),
    "fourier": group("batched FFTs", [
        ("FFT of 256", "fft/float32/1x256"),
        ("FFT of 1000", "fft/float32/1x1000"),
        ("FFT of 1009", "fft/float32/1x1009"),
        ("FFT of 4096, in double", "fft/float64/1x4096"),
        ("Real FFT of 1024", "rfft/float32/1x1024"),
        ("FFT of 64 x 64", "fft/float32/64x64"),
    ]),
    "sorting": group("sorts of 1M floats", [
        ("sort, rows of 9", "sort/float32/9"),
        ("sort, rows of 1000", "sort/float32/1000"),
        ("sort, rows of 8192", "sort/float32/8192"),
        ("sort, 1M", "sort/float32/1048576"),
        ("argsort, 1M", "argsort/float32/1048576"),
        ("median, 1M", "median/float32/1048576"),
    ]),
    "compile_time": [("Compiling an expression and a sum", "statement")],
    "products": [
        ("SGEMM 64", "sgemm/64"),
        *group("large SGEMMs", [("SGEMM 512", "sgemm/512"), ("SGEMM 1024", "sgemm/1024"), ("SGEMM 2048", "sgemm/2048")]),
        ("A matrix and a vector, 2048²", "skinny/(matrix_vector|vector_matrix)"),
        ("16 rows by a matrix, 2048²", "skinny/16_rows"),
        *group("convolutions", [
            ("Convolution 3 x 3, 56² x 64", "conv/3x3_56x56x64"),
            ("Convolution 3 x 3, 14² x 256", "conv/3x3_14x14x256"),
            ("Convolution 1 x 1, 56² x 256 to 64", "conv/1x1_56x56x256_to_64"),
            ("Convolution 7 x 7, stride 2", "conv/stem"),
            ("Depthwise 3 x 3, 112² x 32", "conv/depthwise_112x112x32"),
        ]),
    ],
    "networks": [("ResNet-18", "resnet18"), ("ResNet-50", "resnet50"), ("MobileNetV2", "mobilenet_v2")],
    "gpu": [
        *group("maps of narrow types", [
            ("GPU a * b + c in half, 128M", "multiply_add_half", 4 * OPERAND),
            ("GPU abs_diff in uint8, 256M", "abs_diff_uint8", 3 * OPERAND),
        ]),
        ("GPU cached launch", "cached_launch"),
        ("GPU edge chain, 4K", "edge_chain/2160/3840", 4 * PIXELS),
        ("GPU edge chain, 1080p, recorded", "recorded_edge_chain/1080/1920", PIXELS),
        *group("filters, 4K", [
            ("GPU gray, 4K", "gray/2160/3840", 4 * PIXELS),
            ("GPU Gaussian 5 x 5, 4K", "gaussian_5x5/2160/3840", 2 * PIXELS),
            ("GPU Sobel 3 x 3, 4K", "sobel_3x3/2160/3840", 3 * PIXELS),
        ]),
    ],
    "gpu_vision": [
        *group("vision functions, 4K", [
            ("GPU median 3 x 3, 4K", "median_3x3", 2 * PIXELS),
            ("GPU pyramid step down, 4K", "pyr_down", 1.25 * PIXELS),
            ("GPU resize by 2/3, 4K", "resize"),
            ("GPU resize by 2/3, 4K RGB", "resize_rgb"),
            ("GPU Canny, 4K", "canny", 2 * PIXELS),
            ("GPU affine warp, 4K", "warp_affine", 2 * PIXELS),
            ("GPU Harris response, 4K", "harris_response", 5 * PIXELS),
        ]),
    ],
    "gpu_table": [
        *group("large statements", [
            ("GPU a * b + c, 64M", "multiply_add", 4 * OPERAND),
            ("GPU GELU, 64M", "gelu", 2 * OPERAND),
            ("GPU sum(square(a - b)), 64M", "squared_distance", 2 * OPERAND),
            ("GPU sum(a, 0), 16384 x 4096", "column_sums", OPERAND),
            ("GPU softmax, 16384 x 4096", "softmax", 2 * OPERAND),
            ("GPU layer norm of x + r, 16384 x 4096", "layer_norm", 3 * OPERAND),
            ("GPU a + transpose(b), 8192²", "transposed_add", 3 * OPERAND),
        ]),
    ],
    "gpu_products": [
        ("GPU SGEMM 4096", "sgemm_4096", 0, 2 * 4096**3),
        ("GPU half GEMM 4096", "half_4096"),  # the tensor cores' limit is not measured
        ("GPU half GEMM 4001", "half_4001"),
        ("GPU byte GEMM 4096", "bytes_4096"),
        ("GPU byte GEMM 4096, B transposed", "bytes_4096_transposed"),
    ],
    "gpu_sorts": [
        *group("sorts, 16M", [
            ("GPU sort of floats, 16M", "sort_float"),
            ("GPU sort of doubles, 16M", "sort_double"),
            ("GPU sort of rows of 1000, 16M", "sort_rows"),
        ]),
        ("GPU scatter_add of 16M floats into 1M", "scatter_float"),
        ("GPU scatter_add of 16M floats into 16M", "scatter_sparse"),
        ("GPU scatter_add of rows of 64 floats, 16M", "scatter_rows"),
        ("GPU scatter_add of 16M int64 into 1M", "scatter_int64"),
    ],
    "gpu_networks": [
        ("GPU ResNet-50, batch 1", "resnet50_batch1", 0, 2 * 4.089e9),
        ("GPU ResNet-50, batch 64", "resnet50_batch64", 0, 128 * 4.089e9),
        ("GPU ResNet-50 in half, batch 1", "resnet50_batch1_half"),
        ("GPU ResNet-50 in half, batch 64", "resnet50_batch64_half"),
        ("GPU MiniLM, batch 1", "minilm_batch1"),
        ("GPU MiniLM, batch 64", "minilm_batch64"),
        ("GPU MiniLM in half, batch 1", "minilm_batch1_half"),
        ("GPU MiniLM in half, batch 64", "minilm_batch64_half"),
    ],
}

WORKLOADS = [Workload(program, *row) for program, rows in BY_PROGRAM.items() for row in rows]
