"""Lists the inline functions that weft calls, that other files may share, and that need more than SSE2.

The linker keeps one copy of such a function, so a file for an older processor could get this one. It fails if there
are any. The objects must be built for AVX-512.

usage: shared_code.py OBJECT...
"""

import re
import subprocess
import sys
import tempfile

NEWER_INSTRUCTION = re.compile(r"\t(v[a-z]|k[a-z]|s[ah][lr]x|rorx|mulx|andn |bls|bzhi|pext |pdep|lzcnt|movbe)")
OWN_NAME = re.compile(r"[\d_]abi_[a-z]|\disa_[a-z]|5xsimd.*avx512")
WEFT_FUNCTION = re.compile(r"_ZZ?N[KRO]*4weft|_GLOBAL__sub_I")


def output_of(*command, text=None):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def offenders(path):
    """Yields each shared function with newer instructions, and a function of weft's that leads to it."""
    # objdump is far faster on one section than on one for each function.
    with tempfile.TemporaryDirectory() as folder:
        linked = f"{folder}/linked"
        output_of("ld", "--unresolved-symbols=ignore-all", "--defsym=__dso_handle=0", "--entry=0", path, "-o", linked)
        symbols = [line.split() for line in output_of("nm", "--defined-only", linked).splitlines()]
        listing = output_of("objdump", "--disassemble", "--no-show-raw-insn", linked)
    weak = {name for _, kind, name in symbols if kind == "W"}
    calls, newer = {}, set()
    for line in listing.splitlines():
        if start := re.match(r"\w+ <(.*)>:$", line):
            name = start[1]
            calls[name] = set()
        elif NEWER_INSTRUCTION.search(line):
            newer.add(name)
        elif callee := re.search(r"<(_Z\w+)>", line):
            calls[name].add(callee[1])

    def needs_more(name, seen):
        seen.add(name)
        return name in newer or any(needs_more(callee, seen) for callee in calls[name] & weak if callee not in seen)

    callers = {name: name for name in calls if WEFT_FUNCTION.match(name)}
    pending = list(callers)
    for name in pending:
        is_shared = (name in weak or name.startswith("_GLOBAL")) and not OWN_NAME.search(name)
        if is_shared and needs_more(name, set()):
            yield f"{name}\n    from {callers[name]}"
            continue
        for callee in (calls[name] & weak).difference(callers):
            callers[callee] = callers[name]
            pending.append(callee)


found = sorted({offender for path in sys.argv[1:] for offender in offenders(path)})
print(output_of("c++filt", text="\n".join(found)))
sys.exit(f"{len(found)} functions could reach a file for an older processor" if found else 0)
