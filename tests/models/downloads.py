"""Checks the examples' downloads against a faulty server on the loopback interface. Needs only Python.

usage: downloads.py PATH/TO/download
"""

import concurrent.futures
import contextlib
import hashlib
import http.server
import os
import pathlib
import random
import subprocess
import sys
import tempfile
import threading
import time
import traceback

OLD, NEW = (b"m" + random.Random(seed).randbytes(99_999) for seed in (1, 2))


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_GET(self):
        hub = self.server
        is_stored = self.path.startswith("/store/")
        is_redirected = hub.kind == "hub" and not is_stored
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        fault = {}
        if self.command == "GET" and not is_redirected:
            hub.starts.append(start)
            hub.times.append(time.monotonic())
            fault = hub.faults.pop(0) if hub.faults else {}
        hub.content = fault.get("before", hub.content)
        commits = {hashlib.sha1(content).hexdigest(): content for content in (OLD, NEW, hub.content)}
        content = commits.get(self.path.split("/")[2 if is_stored else 4], hub.content)
        commit, digest = hashlib.sha1(content).hexdigest(), f'"{hashlib.sha256(content).hexdigest()}"'
        hub.content = fault.get("after", hub.content)

        if not is_stored and not self.path.endswith("/onnx/model.onnx"):
            return self.reply(404, {})
        if "status" in fault:
            return self.reply(fault["status"], fault.get("headers", {}))
        if is_redirected:
            return self.reply(302, {"Location": f"/store/{commit}", "X-Repo-Commit": commit, "X-Linked-ETag": digest,
                                    "Content-Length": 0})
        if hub.kind == "bare" and self.command == "HEAD":
            return self.reply(501, {})
        other_digest = f'"{hashlib.sha3_256(content).hexdigest()}"'
        headers = {"hub": {"ETag": other_digest}, "plain": {"ETag": other_digest}, "weak": {"ETag": 'W/"1"'},
                   "mirror": {"ETag": digest, "X-Repo-Commit": commit} if self.command == "HEAD" else {},
                   "bare": {}}[hub.kind]
        start = fault.get("start", start)
        body = fault.get("body", content)[start:]
        if not fault.get("unsized"):
            headers["Content-Length"] = len(body)
        if start > 0:
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        self.reply(206 if start > 0 else 200, headers, body[:fault.get("cut")])
        time.sleep(fault.get("stall", 0))

    do_HEAD = do_GET


class Hub(http.server.ThreadingHTTPServer):
    """A "hub" redirects to a store, as Hugging Face does. A "mirror" names the version only in answer to HEAD. A
    "plain" server has only ETags, a "weak" one weak ETags, and a "bare" one neither those nor HEAD. Each fault spoils
    one GET."""

    def __init__(self, kind, faults, cache):
        super().__init__(("127.0.0.1", 0), Handler)
        self.kind, self.faults, self.content, self.starts, self.times = kind, list(faults), OLD, [], []
        self.cache, self.folder = cache, cache / "owner/name/onnx"

    def start(self, file="onnx/model.onnx", timeout=60):
        settings = {"HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}", "WEFT_MODEL_DIR": str(self.cache),
                    "HF_HUB_DOWNLOAD_TIMEOUT": str(timeout), "no_proxy": "*"}
        return subprocess.Popen([program, "owner/name", file], env=os.environ | settings, text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def expect(self, content, starts, **options):
        """A download gives this content, after requests that start at these positions."""
        process = self.start(**options)
        said = process.communicate(timeout=120)[0]
        assert process.returncode == 0, said
        assert self.files() == ["model.onnx"], self.files()
        assert (self.folder / "model.onnx").read_bytes() == content, said
        assert self.starts == starts, (self.starts, said)

    def expect_failure(self, words, starts, **options):
        process = self.start(**options)
        said = process.communicate(timeout=120)[0]
        assert process.returncode == 1 and words in said.splitlines()[-1], said
        assert "model.onnx" not in self.files() and self.starts == starts, (self.files(), self.starts)


@contextlib.contextmanager
def serving(kind, *faults):
    with tempfile.TemporaryDirectory() as cache, Hub(kind, faults, pathlib.Path(cache)) as hub:
        threading.Thread(target=hub.serve_forever).start()
        try:
            yield hub
        finally:
            hub.shutdown()


def recovers(kind, faults, content, starts):
    with serving(kind, *faults) as hub:
        hub.expect(content, starts)
        hub.expect(content, starts)  # from the cache


def backs_off_and_gives_up():
    with serving("hub", {"cut": 10}, *[{"status": 503}] * 4) as hub:
        hub.expect_failure("HTTP status 503", [0, 10, 10, 10, 10])
        assert all(hub.times[i + 1] - hub.times[i] >= 2**i for i in range(4)), hub.times
        hub.expect(OLD, [0, 10, 10, 10, 10, 10])


def waits_as_asked():
    with serving("plain", {"status": 429, "headers": {"Retry-After": 3}}) as hub:
        hub.expect(OLD, [0, 0])
        assert hub.times[1] - hub.times[0] >= 3, hub.times


def survives_a_stall():
    with serving("mirror", {"cut": 1, "stall": 100}) as hub:
        hub.expect(OLD, [0, 1], timeout=2)


def continues_after_a_kill(kind, content, starts):
    with serving(kind, {"cut": 30_000, "stall": 100}) as hub:
        partial = hub.folder / "model.onnx.partial"
        with hub.start() as process:
            while process.poll() is None and not (partial.exists() and partial.stat().st_size == 30_000):
                time.sleep(0.05)
            process.kill()
        hub.content = content
        hub.expect(content, starts)


def shares_one_download():
    with serving("hub", {"cut": 50_000}) as hub, hub.start() as other:
        hub.expect(OLD, [0, 50_000])
        assert other.wait() == 0


def keeps_nothing_bad(kind, faults, words, starts, file="onnx/model.onnx"):
    with serving(kind, *faults) as hub:
        hub.expect_failure(words, starts, file=file)
        assert not hub.files(), hub.files()


def hashes_every_length():
    for size in 1, 55, 56, 63, 64, 65, 119, 120:
        with serving("mirror") as hub:
            hub.content = OLD[:size]
            hub.expect(OLD[:size], [0])


CUT = {"cut": 30_000}
DAMAGED = {"body": OLD[:70_000] + b"damage" + OLD[70_006:]}
CASES = {}
for kind in "hub", "mirror", "plain":
    is_pinned = kind != "plain"
    CASES |= {
        f"{kind}: dropped connections": (recovers, kind, [{"cut": 10_000}] * 6, OLD, list(range(0, 70_000, 10_000))),
        f"{kind}: a short reply without a length": (recovers, kind, [CUT | {"unsized": True}], OLD, [0, 30_000]),
        f"{kind}: an ignored range": (recovers, kind, [CUT, {"start": 0}], OLD, [0, 30_000]),
        f"{kind}: a wrong range": (recovers, kind, [CUT, {"start": 20_000}], OLD, [0, 30_000, 0]),
        f"{kind}: a refused range": (recovers, kind, [CUT, {"status": 416}], OLD, [0, 30_000, 0]),
        f"{kind}: a long reply": (recovers, kind, [{"body": OLD + NEW}], OLD, [0, 0]),
        f"{kind}: a change between attempts": (recovers, kind, [CUT | {"after": NEW}], NEW, [0, 0]),
        f"{kind}: a change between HEAD and GET": (recovers, kind, [CUT, {"before": NEW}], OLD if is_pinned else NEW,
                                                   [0, 30_000] if is_pinned else [0, 30_000, 0]),
        f"{kind}: a second run": (continues_after_a_kill, kind, OLD, [0, 30_000]),
        f"{kind}: a change between runs": (continues_after_a_kill, kind, NEW, [0, 0]),
    }
for kind in "hub", "mirror":
    CASES[f"{kind}: damage"] = (recovers, kind, [CUT, DAMAGED], OLD, [0, 30_000, 0])
for kind in "weak", "bare":
    CASES[f"{kind}: a change that nothing shows"] = (recovers, kind, [CUT | {"after": NEW}], NEW, [0, 0])
CASES |= {
    "503": (backs_off_and_gives_up,),
    "429": (waits_as_asked,),
    "404": (keeps_nothing_bad, "bare", [{"status": 404}], "HTTP status 404", [0]),
    "404 to HEAD": (keeps_nothing_bad, "hub", [], "HTTP status 404", [], "onnx/other.onnx"),
    "lasting damage": (keeps_nothing_bad, "hub", [DAMAGED] * 5, "checksum", [0] * 5),
    "a page in place of the file": (keeps_nothing_bad, "bare", [{"body": b"<html>"}], "web page", [0]),
    "a stall": (survives_a_stall,),
    "two processes": (shares_one_download,),
    "checksums": (hashes_every_length,),
}

if len(sys.argv) != 2:
    sys.exit(__doc__)
program = sys.argv[1]
# The cases mostly wait.
with concurrent.futures.ThreadPoolExecutor(len(CASES)) as pool:
    results = {name: pool.submit(*case) for name, case in CASES.items()}
failures = {name: result.exception() for name, result in results.items() if result.exception()}
for name, error in failures.items():
    print(f"FAILED {name}\n", *traceback.format_exception(error), sep="")
print(f"downloads: {len(CASES) - len(failures)} of {len(CASES)} cases pass")
sys.exit(bool(failures))
