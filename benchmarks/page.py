"""Writes tables into docs/performance.md, and names the processor that they belong to."""

import os
import platform
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"


def read(path):
    return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""


def processor():
    info = read(Path("/proc/cpuinfo"))
    name = re.search(r"^model name\s*: (.*)", info, re.MULTILINE)
    vectors = [label for flag, label in (("avx512f", "AVX-512"), ("avx2", "AVX2"), ("asimd", "NEON")) if flag in info]
    caches = [f"L{read(folder / 'level').strip()} {read(folder / 'size').strip()}"
              for folder in sorted(Path("/sys/devices/system/cpu/cpu0/cache").glob("index[2-9]"))]
    return ", ".join([name[1] if name else platform.machine(), f"{os.cpu_count()} cores", *vectors[:1], *caches])


def publish(name, text):
    """Replaces what stands between the comments `<!-- NAME -->` and `<!-- end -->`."""
    page = DOCS / "performance.md"
    section = rf"(<!-- {name} -->\n).*?(<!-- end -->)"
    written, count = re.subn(section, lambda found: f"{found[1]}\n{text.strip()}\n\n{found[2]}",
                             page.read_text(encoding="utf-8"), flags=re.DOTALL)
    if count != 1:
        raise ValueError(f"{page} has no place for the table {name}")
    page.write_text(written, encoding="utf-8")
