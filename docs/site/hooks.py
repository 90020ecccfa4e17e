"""Makes a site of pages that are written to be read in the repository: adds the README, the API reference and the
source files that pages link to, and evens out the differences between GitHub's Markdown and MkDocs'."""

import json
import os
import posixpath
import re
import sys
from pathlib import Path

from mkdocs.plugins import event_priority
from mkdocs.structure.files import File

sys.path.insert(0, str(Path(__file__).parent))
from api import Reference  # noqa: E402

DOCS = Path(__file__).resolve().parent.parent
ROOT = DOCS.parent
LINK = re.compile(r'(?:(?<=\]\()|(?<=<img src="))(?!\w+:|#)[^)#\s"]+(?=[)#"])')


def listing(path):
    """A page that shows a file of the repository, or the files of a folder."""
    parts = [f"---\nsearch:\n  exclude: true\n---\n# {path.relative_to(ROOT).as_posix()}\n"]
    for file in sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]:
        language = {".cpp": "cpp", ".hpp": "cpp", ".py": "python"}.get(file.suffix, "text")
        parts += [f"## {file.name}\n"] * path.is_dir() + [f"````{language}\n{file.read_text('utf-8')}````\n"]
    return "\n".join(parts)


def with_site_links(text, source, page, added):
    """Leads the links of the file `source`, which becomes `page`, to pages of the site."""

    def redirect(link):
        target = Path(os.path.normpath(source.parent / link[0]))
        if target == ROOT / "README.md":
            path = "index.md"
        elif target.is_relative_to(DOCS) and target.suffix in (".md", ".png", ".jpg", ".svg"):
            path = target.relative_to(DOCS).as_posix()
        elif target.exists():
            path = f"source/{target.relative_to(ROOT).as_posix().replace('.', '_')}.md"
            added[path] = listing(target)
        else:
            return link[0]  # MkDocs reports it, unless it is a lambda in code
        return posixpath.relpath(path, posixpath.dirname(page) or ".")

    return LINK.sub(redirect, text)


def on_files(files, config):
    sources = {file.src_uri: DOCS / file.src_uri for file in files.documentation_pages()}
    sources["index.md"] = ROOT / "README.md"
    manual = {page: source.read_text("utf-8") for page, source in sources.items()}
    pages = Reference(ROOT / "include", manual).pages()
    for page, text in manual.items():
        pages[page] = with_site_links(text, sources[page], page, pages)
    for page, text in pages.items():
        if page in files.src_uris:
            files.remove(files.src_uris[page])
        files.append(File.generated(config, page, content=text))
    return files


def on_page_markdown(markdown, **_):
    """In a table, GitHub needs a bar escaped even inside code, where MkDocs would show the backslash."""

    def unescape(row):
        return re.sub(r"`[^`]*`", lambda code: code[0].replace(r"\|", "|"), row[0])

    return re.sub(r"^\|.*", unescape, markdown, flags=re.M).replace("```opencl\n", "```c\n")


@event_priority(-100)  # after the search plugin has written its index
def on_post_build(config):
    """A query also matches the names that start with it, so shorter names rank first: `exp` before `expm1`."""
    path = Path(config.site_dir) / "search/search_index.json"
    index = json.loads(path.read_text("utf-8"))
    for section in index["docs"]:
        page, _, anchor = section["location"].partition("#")
        if page.startswith("api/") and anchor:
            name = anchor.split(".", 1)[-1] if anchor[0].islower() else anchor
            section["boost"] = 1 if "." in name else 1 + 1000 / len(name) ** 2
    path.write_text(json.dumps(index))
