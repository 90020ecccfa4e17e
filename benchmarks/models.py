"""Times weft-run in turn with ONNX Runtime or LiteRT, and with OpenVINO, on a list of model files.

    python benchmarks/models.py build/run/weft-run MODEL... [--inputs FOLDER] [--threads 1,4]

A time is the lowest median of several rounds, and a ratio is the peer's time over weft's. It fails if weft's outputs
differ from ONNX Runtime's, or from those of LiteRT's reference kernels. It needs onnxruntime for .onnx files and
ai-edge-litert for .tflite files, and shows OpenVINO if that is installed.
"""

import argparse
import importlib.metadata
import importlib.util
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import page


def onnx_runtime(model, threads):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def lite_rt(model, threads, kernels="AUTO"):
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    interpreter = Interpreter(str(model), num_threads=threads, experimental_op_resolver_type=OpResolverType[kernels])
    interpreter.allocate_tensors()
    return interpreter


def feed(interpreter, inputs):
    for tensor in interpreter.get_input_details():
        interpreter.set_tensor(tensor["index"], inputs[tensor["name"]])
    return interpreter


def random_inputs(model):
    """Only a batch axis may be open."""
    if model.suffix == ".tflite":
        declared = [(t["name"], list(t["shape"]), t["dtype"]) for t in lite_rt(model, 1).get_input_details()]
    else:
        declared = [(t.name, t.shape, t.type[len("tensor("):-1].replace("float", "float32").replace("3216", "16"))
                    for t in onnx_runtime(model, 1).get_inputs()]
    random = np.random.default_rng(0)
    inputs = {}
    for name, shape, dtype in declared:
        extents = [extent if isinstance(extent, (int, np.integer)) else None for extent in shape]
        if None in extents[1:]:
            raise ValueError(f"the shape of {name} is open, so it needs {model.name}.npz in the folder of --inputs")
        values = random.random([extent or 1 for extent in extents])
        inputs[name] = (values * 100 if np.issubdtype(dtype, np.integer) else values).astype(dtype)
    return inputs


def expected_outputs(model, inputs):
    if model.suffix == ".tflite":
        try:
            interpreter = lite_rt(model, 1, "BUILTIN_REF")
        except RuntimeError:
            interpreter = lite_rt(model, 1)  # Only XNNPACK has MediaPipe's own operators.
        feed(interpreter, inputs).invoke()
        return {t["name"]: interpreter.get_tensor(t["index"]) for t in interpreter.get_output_details()}
    session = onnx_runtime(model, 1)
    return dict(zip((t.name for t in session.get_outputs()), session.run(None, inputs)))


def largest_error(model, outputs, expected):
    """As a share of the range of its output. TFLite's integers must be exact."""
    errors = [0.0]
    for name, wanted in expected.items():
        got = outputs[name]
        if got.shape != wanted.shape or (model.suffix == ".tflite" and got.dtype.kind != "f" and (got != wanted).any()):
            return np.inf
        if got.size:
            errors.append(np.abs(got.astype(float) - wanted).max() / max(np.abs(wanted.astype(float)).max(), 1))
    return np.max(errors)


def main_peer(model, inputs, threads):
    if model.suffix == ".tflite":
        return feed(lite_rt(model, threads), inputs).invoke
    session = onnx_runtime(model, threads)
    return lambda: session.run(None, inputs)


def open_vino(model, inputs, threads):
    """None if it is not installed, or cannot run the model."""
    if importlib.util.find_spec("openvino") is None:
        return None
    import openvino

    settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
    try:
        request = openvino.Core().compile_model(model, "CPU", settings).create_infer_request()
        request.infer(inputs)
    except RuntimeError:
        return None
    return lambda: request.infer(share_outputs=True)


def median_ms(run, repeats):
    run()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def measure(arguments, model, threads, folder):
    """The times of weft, of the main peer and of OpenVINO, and weft's error."""
    archive = arguments.inputs / f"{model.name}.npz" if arguments.inputs else None
    inputs = dict(np.load(archive)) if archive and archive.exists() else random_inputs(model)
    np.savez(folder / "inputs.npz", **inputs)

    def weft(repeats):
        command = [arguments.runner.resolve(), model, "--inputs", folder / "inputs.npz", "--output",
                   folder / "outputs.npz", "--threads", str(threads), "--repeat", str(repeats), "--json"]
        finished = subprocess.run(command, capture_output=True, text=True)
        if finished.returncode != 0:
            raise ValueError(finished.stderr.strip().splitlines()[-1])
        return json.loads(finished.stdout)["median_ms"]

    peers = [main_peer(model, inputs, threads), None if arguments.no_openvino else open_vino(model, inputs, threads)]
    repeats = int(np.clip(1000 * arguments.seconds / median_ms(peers[0], 1), 3, 10000))
    turns = [weft] + [peer and (lambda count, run=peer: median_ms(run, count)) for peer in peers]
    times = [turn and np.inf for turn in turns]
    for _ in range(arguments.rounds):
        for number, turn in enumerate(turns):
            if turn:
                # The idle threads of the last contender spin for a while.
                time.sleep(0.2 if threads > 1 else 0)
                times[number] = min(times[number], turn(repeats))
    return times, largest_error(model, np.load(folder / "outputs.npz"), expected_outputs(model, inputs))


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runner", type=Path, help="the path of weft-run")
    parser.add_argument("models", metavar="MODEL", type=Path, nargs="+", help="an .onnx or .tflite file")
    parser.add_argument("--inputs", metavar="FOLDER", type=Path,
                        help="holds the inputs of NAME.onnx as NAME.onnx.npz; other models get random ones")
    parser.add_argument("--threads", metavar="N,...", type=lambda words: [int(n) for n in words.split(",")],
                        default=[1], help="a table for each count (default: 1)")
    parser.add_argument("--rounds", metavar="N", type=int, default=3, help="default: 3")
    parser.add_argument("--seconds", metavar="S", type=float, default=0.3, help="the length of a turn (default: 0.3)")
    parser.add_argument("--tolerance", metavar="T", type=float, default=0.05,
                        help="the largest error, as a share of an output's range (default: 0.05, for quantised models)")
    parser.add_argument("--no-openvino", action="store_true")
    parser.add_argument("--publish", nargs="?", const="models", choices=["models", "scaling"],
                        help="also write the ratios into that table of docs/performance.md (default: models)")
    return parser.parse_args()


def print_row(name, *cells):
    print(f"| {name:44} |", *(f"{cell:>9} |" for cell in cells), flush=True)


def publish(arguments, rows):
    """weft's time and the ratio to OpenVINO are for the first number of threads."""
    head = ["weft", "To OpenVINO", *(f"To the peer, {count} thread{'s' * (count > 1)}" for count in arguments.threads)]
    lines = [["Model", *head], ["---"] * (len(head) + 1), *([name, *cells] for name, cells in rows.items())]
    columns = [column for column in zip(*lines) if any(column[2:])]
    peers = [f"{package.name} {package.version}" for package in importlib.metadata.distributions()
             if package.name.replace("_", "-") in ("onnxruntime", "ai-edge-litert", "openvino")]
    table = "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns))
    page.publish(arguments.publish, f"{table}\n\n- CPU: {page.processor()}. Versions: {', '.join(sorted(peers))}.")


def main():
    arguments = parse_arguments()
    failures, published = [], {}
    for threads in arguments.threads:
        print(f"\nOn {threads} thread{'s' * (threads > 1)}, in ms. The peer is ONNX Runtime, or LiteRT with XNNPACK.\n")
        print_row("Model", "weft", "Peer", "Ratio", "OpenVINO", "Ratio", "Error")
        print_row("---", *["---:"] * 6)
        ratios = [[], []]
        for model in arguments.models:
            try:
                with tempfile.TemporaryDirectory() as folder:
                    (own, *others), error = measure(arguments, model, threads, Path(folder))
            except (OSError, ValueError, RuntimeError) as reason:
                failures.append(f"{model.name}: {reason}")
                continue
            cells = []
            for other, column in zip(others, ratios):
                cells += [f"{other:.4f}", f"{other / own:.2f}"] if other else ["", ""]
                column += [other / own] if other else []
            published.setdefault(f"`{model.name}`", [f"{own:.3g} ms", cells[3]]).append(cells[1])
            print_row(model.name, f"{own:.4f}", *cells, f"{error:.0e}")
            if not error <= arguments.tolerance:
                failures.append(f"{model.name}: the outputs differ by {error:.2g} of their range")
        for title, summary in ("Geometric mean", statistics.geometric_mean), ("Lowest", min):
            peer, other = (f"{summary(column):.2f}" if column else "" for column in ratios)
            print_row(title, "", "", peer, "", other, "")
            if summary is not min:
                published.setdefault(title, ["", other]).append(peer)
    if failures:
        sys.exit("\n".join(f"FAILED {failure}" for failure in failures))
    if arguments.publish:
        publish(arguments, published)


main()
