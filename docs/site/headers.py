"""Reads the public names of weft's headers, with their comments, through Doxygen's XML."""

import re
import subprocess
import tempfile
import xml.etree.ElementTree as ElementTree
from dataclasses import dataclass, field, replace
from pathlib import Path

import signatures

# Its overloads only turn habits from other libraries into short compile errors.
LEFT_OUT = {"weft/ops/advice.hpp"}
# Public classes inherit members from these classes of weft::detail.
BASES = re.compile(r"^template <[^\n]*\nclass Strided .*?^(?=protected:)", re.S | re.M)
PUBLIC_NAMESPACE = re.compile(r"^namespace (weft(?:::(?!detail)\w+)?) \{\n.*?^\} // namespace \1\n", re.S | re.M)


@dataclass
class Declaration:
    name: str  # without `weft::`, as in `image::canny` or `Tensor::data`
    kind: str  # Doxygen's: function, variable, typedef, enum, enumvalue, concept, class or struct
    header: str
    line: int
    code: str
    comment: str
    members: list = field(default_factory=list)
    bases: list = field(default_factory=list)


def public_part(source):
    """A header as users see it: without weft::detail, macros, and the namespaces that name a file's flags."""
    parts = [f"namespace weft::detail {{\n{base}}};\n}}\n" for base in BASES.findall(source)]
    text = "".join(parts + [match[0] for match in PUBLIC_NAMESPACE.finditer(source)])
    text = re.sub(r"^#define (?:.*\\\n)*.*\n|^#.*\n|^WEFT_\w+\(.*\)\n", "", text, flags=re.M)
    text = re.sub(r"^inline namespace WEFT_\w+ [^{]*", 'extern "C++" ', text, flags=re.M)
    text = re.sub(r"WEFT_(TAGGED|INLINE|PLANNING)\s+|\s*WEFT_CORE_SYMBOL\(\w*\)|\[\[[^]]*\]\]\s*", "", text)
    # Doxygen would take apostrophes, number signs and more for its own markup, so it sees comments in hexadecimal.
    text = re.sub(r"(///<?)(.*)", lambda comment: f"{comment[1]} x{comment[2].encode().hex()}", text)
    text = re.sub(r"/\*(\w+)\*/", r"\1", text)
    text = re.sub(r"^(template <.*>\n)?\w+\(.*\) ->.*(\n +.*)?;\n", "", text, flags=re.M)  # deduction guides
    text = re.sub(r"^ *friend (?:struct |class )?[\w:]+;\n", "", text, flags=re.M)

    def constrain(match):
        names = re.findall(r"\w+", match[2])
        return re.sub(r"class (\w+)", lambda p: f"detail::Operands {p[1]}" if p[1] in names else p[0], match[1]) + "\n"

    text = re.sub(r"(template <.*>)\n +requires detail::Operands<(.*)>\n", constrain, text)
    # Doxygen takes some constraints for a part of the return type.
    return re.sub(r"^( +)requires[ (].*\n(?:\1 {5,}.*\n)*(?<![;{]\n)", "", text, flags=re.M)


def comment_of(element):
    parts = element.findall("briefdescription") + element.findall("detaileddescription")
    lines = re.findall(r"x([0-9a-f]*)", " ".join(text for part in parts for text in part.itertext()))
    return " ".join(" ".join(bytes.fromhex(line).decode() for line in lines).split())


def declaration_of(element, name, folder):
    """None for what is not public, or exists only to give an error."""
    place = element.find("location")
    comment = comment_of(element)
    if element.get("prot", "public") != "public" or comment.startswith("Internal."):
        return None
    if "::~" in name or "operator detail::" in name or element.findtext("argsstring", "").endswith("=delete"):
        return None
    kind = element.get("kind")
    if kind == "function" and place.get("bodystart"):
        lines = (folder / place.get("bodyfile")).read_text("utf-8").splitlines()
        body = "".join(lines[int(place.get("bodystart")) - 1 : int(place.get("bodyend"))])
        if re.search(r"refuse_(construction|conversion)", body):
            return None
    found = Declaration(name, kind, place.get("file"), int(place.get("line")), signatures.code_of(element), comment)
    for value in element.findall("enumvalue"):
        label = value.findtext("name")
        found.members.append(Declaration(f"{name}::{label}", "enumvalue", found.header, 0, label, comment_of(value)))
    return found


def read_compound(compound, folder):
    scope = compound.findtext("compoundname")
    if not scope.startswith("weft"):
        return []
    scope = scope.removeprefix("weft").removeprefix("::")
    members = [
        declaration_of(member, f"{scope}::{member.findtext('name')}".removeprefix("::"), folder)
        for member in compound.iter("memberdef")
    ]
    members = sorted(filter(None, members), key=lambda member: (member.header, member.line))
    if compound.get("kind") == "namespace":
        return members
    found = declaration_of(compound, scope, folder)
    if found:
        found.members = members
        found.bases = [re.match(r"(?:weft::)?([\w:]+)", base.text)[1] for base in compound.findall("basecompoundref")]
    return [found] if found else []


def read_declarations(include):
    """All that users may name in a namespace, in the order of the headers."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        for path in include.rglob("*.hpp"):
            header = path.relative_to(include).as_posix()
            if header not in LEFT_OUT and (text := public_part(path.read_text("utf-8"))):
                (folder / header).parent.mkdir(parents=True, exist_ok=True)
                (folder / header).write_text(text, "utf-8")
        subprocess.run(["doxygen", Path(__file__).with_name("Doxyfile")], cwd=folder, check=True)
        found = []
        for pattern in ("namespace*.xml", "class*.xml", "struct*.xml", "concept*.xml"):
            for path in (folder / "xml").glob(pattern):
                found += read_compound(ElementTree.parse(path).find("compounddef"), folder)
        check_complete(found, folder)
    hidden = {declaration.name: declaration for declaration in found if declaration.name.startswith("detail::")}
    for declaration in found:
        for base in hidden.keys() & declaration.bases:
            declaration.members += [
                replace(member, name=member.name.replace(base, declaration.name)) for member in hidden[base].members
            ]
    public = (declaration for declaration in found if declaration.name not in hidden)
    return sorted(public, key=lambda declaration: (declaration.header, declaration.line))


def check_complete(found, folder):
    """Doxygen skips what it cannot parse without a warning, so each unindented function must be among its results."""
    known = {declaration.name.split("::")[-1] for declaration in found}
    for path in folder.rglob("*.hpp"):
        header = path.relative_to(folder).as_posix()
        text = path.read_text("utf-8")
        for name in re.findall(r"^(?!template|concept|using|static_assert)\w[^(=\n]* (\w+)\(", text, re.M):
            if name not in known:
                raise RuntimeError(f"Doxygen did not find {name} in {header}")


def header_to_include(include):
    """For each header, the public one that users include to get it."""

    def closure(header, seen):
        seen.add(header)
        for other in re.findall(r"^#include <(weft/.*)>", (include / header).read_text("utf-8"), re.M):
            if other not in seen:
                closure(other, seen)
        return seen

    public = [path.relative_to(include).as_posix() for path in include.glob("weft/*.hpp")]
    interop = {path.relative_to(include).as_posix() for path in include.glob("weft/interop/*.hpp")}
    reached = {header: closure(header, set()) for header in sorted(public) + sorted(interop)}
    helpers = {other for header in interop for other in reached[header] - {header} if other in interop}
    result = {}
    for header in sorted(reached.keys() - helpers, key=lambda name: (name != "weft/weft.hpp", len(reached[name]))):
        for other in reached[header]:
            result.setdefault(other, header)
    return result
