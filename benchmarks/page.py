"""Writes tables into docs/performance.md."""

import re
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"


def publish(name, text):
    """Replaces what stands between the comments `<!-- NAME -->` and `<!-- end -->`."""
    page = DOCS / "performance.md"
    section = rf"(<!-- {name} -->\n).*?(<!-- end -->)"
    written, count = re.subn(section, lambda found: f"{found[1]}\n{text.strip()}\n\n{found[2]}",
                             page.read_text(encoding="utf-8"), flags=re.DOTALL)
    if count != 1:
        raise ValueError(f"{page} has no place for the table {name}")
    page.write_text(written, encoding="utf-8")
