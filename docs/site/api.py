"""Writes the API reference as Markdown: a page for each header, and a list of the names in each namespace."""

import logging
import re
import textwrap

import headers

log = logging.getLogger("mkdocs.weft")


def page_of(declaration):
    return "api/" + declaration.header.removeprefix("weft/").replace("/", "_").replace(".hpp", ".md")


def anchor_of(name):
    return re.sub(r"[^\w:]", lambda symbol: f"-{ord(symbol[0]):x}", name).replace("::", ".")


def short(name):
    return name.split("::")[-1]


def prose(comment):
    """Outside code, Markdown would take these characters for tags and emphasis."""
    parts = comment.split("`")
    parts[::2] = [re.sub(r"[*_\[\]|]", r"\\\g<0>", part).replace("<", "&lt;") for part in parts[::2]]
    return "`".join(parts)


class Reference:
    def __init__(self, include, manual):
        """`manual` has the Markdown of each written page, by its path."""
        self.includes = headers.header_to_include(include)
        self.names = {}
        for declaration in headers.read_declarations(include):
            self.names.setdefault(declaration.name, []).append(declaration)
        self.notation = set(re.findall(r"`(\w+)`", manual["reference/signatures.md"]))
        self.mentions = {
            path: (text.splitlines()[0].lstrip("# "), set(re.findall(r"`(?:\w+::)*(\w+)[`(<]", text)))
            for path, text in manual.items()
            if path.startswith("reference/") or path == "layers.md"
        }
        # An options struct is described by the functions that take it, so it needs no comment of its own.
        self.takers = {name: self.takers_of(name) for name in self.names if name.endswith("Options")}

    def link(self, name):
        return f"[`{short(name)}`]({page_of(self.names[name][0]).removeprefix('api/')}#{anchor_of(name)})"

    def takers_of(self, name):
        """The functions and classes that have a parameter of this type."""
        word = re.compile(rf"[(\s]{short(name)}(<[^>]*>)?&? \w+( = {{}})?[,)]")
        return [
            other
            for other, overloads in self.names.items()
            if other != name and any(word.search(d.code) for one in overloads for d in [one, *one.members])
        ]

    def block(self, owner, lines):
        code = "\n".join(lines)
        for name in set(re.findall(r"@(\w+)", code)) - self.notation:
            log.warning(f"{owner} shows detail::{name}, which docs/reference/signatures.md does not explain")
        return "```cpp\n" + code.replace("@", "") + "\n```\n"

    def definition(self, declaration):
        """A class with its data, or an enumeration with its values."""
        lines = [declaration.code + " {"]
        for member in declaration.members:
            if member.kind in ("variable", "enumvalue", "typedef"):
                code = member.code + ("," if member.kind == "enumvalue" else "")
                comment = member.comment.replace("`", "")
                if len(code) + len(comment) < 80:
                    lines.append(f"    {code}" + (f"  // {comment}" if comment else ""))
                else:
                    lines += [f"    // {line}" for line in textwrap.wrap(comment, 80)] + [f"    {code}"]
        return lines + ["};"] if len(lines) > 1 else [declaration.code + ";"]

    def overloads(self, declarations):
        """Overloads without a comment share that of the one before."""
        groups = []
        for declaration in declarations:
            if declaration.comment or not groups:
                groups.append((declaration.comment, {}))
            groups[-1][1][declaration.code] = None
        return [f"{self.block(declarations[0].name, codes)}\n{prose(comment)}\n" for comment, codes in groups]

    def entry(self, name):
        first = self.names[name][0]
        if not any(declaration.comment for declaration in self.names[name]) and not self.takers.get(name):
            log.warning(f"{name} in {first.header} has no /// comment")
        parts = [f"## `{name}` {{#{anchor_of(name)}}}\n"]
        if first.kind in ("class", "struct", "enum"):
            parts += [self.block(name, self.definition(first)), prose(first.comment) + "\n"]
        else:
            parts += self.overloads(self.names[name])
        if self.takers.get(name):
            parts.append("These are the options of " + ", ".join(map(self.link, self.takers[name])) + ".\n")
        for options, takers in self.takers.items():
            if name in takers:
                parts += [f"Its options are {self.link(options)}:\n"]
                parts += [self.block(options, self.definition(self.names[options][0]))]
        pages = [f"[{title}](../{path})" for path, (title, words) in self.mentions.items() if short(name) in words]
        if pages:
            parts.append("In the manual: " + ", ".join(pages) + ".\n{.mentions data-search-exclude}\n")
        methods = {}
        for member in first.members:
            if member.kind in ("function", "friend"):
                methods.setdefault(member.name, []).append(member)
        for method, overloads in methods.items():
            parts += [f"### `{short(name)}::{short(method)}` {{#{anchor_of(method)}}}\n", *self.overloads(overloads)]
        return "\n".join(parts)

    def summary(self, name):
        comment = next((declaration.comment for declaration in self.names[name] if declaration.comment), "")
        if not comment and self.takers.get(name):
            return "The options of " + ", ".join(map(self.link, self.takers[name])) + "."
        return prose(re.split(r"(?<=\.) (?=[A-Z`])", comment)[0])

    def pages(self):
        """The Markdown of each page, by its path."""
        by_page, by_namespace = {}, {}
        for name, (first, *_) in self.names.items():
            by_page.setdefault(page_of(first), []).append(name)
            scope = name.split("::")[0]
            by_namespace.setdefault(scope if "::" in name and scope.islower() else "weft", []).append(name)
        pages = {}
        for path, names in by_page.items():
            header = self.names[names[0]][0].header
            start = f"# {header.removeprefix('weft/')}\n\nInclude `<{self.includes[header]}>`. "
            start += "[Reading the signatures](../reference/signatures.md) explains the names of the parameters' types."
            pages[path] = "\n\n".join([start, *map(self.entry, sorted(names, key=self.takers.__contains__))])
        for scope, names in by_namespace.items():
            title = "weft" if scope == "weft" else f"weft::{scope}"
            rows = [f"| {self.link(name)} | {self.summary(name)} |" for name in sorted(names, key=str.lower)]
            start = f"---\nsearch:\n  exclude: true\n---\n# Namespace {title}\n\n| Name | Summary |\n|---|---|\n"
            pages[f"api/{scope}.md"] = start + "\n".join(rows) + "\n"
        return pages
