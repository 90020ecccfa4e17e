"""Writes a declaration of Doxygen's XML as a caller reads it. docs/reference/signatures.md explains the notation."""

import re

WIDTH = 88
# What a class template of weft::detail gives as a result.
TENSORS = ("tensor_t", "linalg_tensor_t")


def text_of(element):
    """Doxygen spaces its tokens in a way of its own."""
    text = " ".join("".join(element.itertext()).split()) if element is not None else ""
    text = re.sub(r"(?<=\w)< ", "<", text)
    text = re.sub(r" >(?![=>]? \w)", ">", text)
    text = re.sub(r" (&&|&|\*)(?=\.\.\.|$|[,)>])", r"\1", text)
    return re.sub(r" \.\.\.", "...", text)


def plain(code):
    """Marks each name of weft::detail that remains, so that the caller can check that it is explained."""
    return re.sub(r"(?:weft::)?detail::(\w+)", r"@\1", code).replace("@Operands", "@Operand").replace("weft::", "")


def result_type(code):
    """A type that weft::detail computes is left to the comment."""
    if not re.search(r"detail::\w+_t\b", code):
        return code
    outer = re.match(r"(?:const )?(?:std::vector<)?[\w:]+", code)[0]
    if outer.removeprefix("detail::") in TENSORS:
        return "Tensor<…>"
    return "auto" if "detail::" in outer else outer + "<…>" + ">" * outer.count("<")


def template_parameters(element):
    """Each as [constraint, name, default]. Doxygen leaves the name of a `class` parameter in its type."""
    found = []
    for parameter in element.findall("templateparamlist/param"):
        words = f"{text_of(parameter.find('type'))} {parameter.findtext('declname', '')}".strip()
        constraint, _, name = words.rpartition(" ")
        found.append([constraint, name, text_of(parameter.find("defval"))])
    return found


def template_line(parameters):
    items = [f"{constraint} {name}" + (f" = {value}" if value else "") for constraint, name, value in parameters]
    return f"template <{', '.join(items)}>\n" if items else ""


def function_code(element):
    name = element.findtext("name")
    result = result_type(re.sub(r"\b(constexpr|friend) ?", "", text_of(element.find("type"))))
    parameters = []
    for parameter in element.findall("param"):
        value = text_of(parameter.find("defval"))
        label = parameter.findtext("declname", "") + parameter.findtext("array", "")
        parameters.append(f"{text_of(parameter.find('type'))} {label}".strip() + (f" = {value}" if value else ""))

    # A type that is deduced from one argument, and named nowhere else, is written where it is used.
    template = template_parameters(element)
    for entry in list(template):
        constraint, word = entry[0].removesuffix("..."), re.compile(rf"\b{entry[1]}\b")
        uses = [index for index, parameter in enumerate(parameters) if word.search(parameter)]
        others = " ".join([result] + [other[0] + " " + other[2] for other in template])
        if len(uses) != 1 or word.search(others):
            continue
        whole = re.match(rf"(?:const )?{entry[1]}&*(\.\.\.)?( (?!.*\b{entry[1]}\b).*)?$", parameters[uses[0]])
        if whole:
            parameters[uses[0]] = ("auto" if constraint == "class" else constraint) + (whole[1] or "") + (whole[2] or "")
            template.remove(entry)

    prefix = "".join(word + " " for word in ("static", "explicit") if element.get(word) == "yes")
    start = f"{prefix}{result} {name}(".replace("  ", " ").lstrip()
    end = ")" + (" const" if element.get("const") == "yes" else "")
    end += {"lvalue": "&", "rvalue": "&&"}.get(element.get("refqual"), "")
    line = start + ", ".join(parameters) + end
    if len(plain(line)) > WIDTH:
        line = start + "\n    " + ",\n    ".join(parameters) + end
    return template_line(template) + line + ";"


def code_of(element):
    kind = element.get("kind")
    name = (element.findtext("name") or element.findtext("compoundname")).split("::")[-1]
    template = template_line(template_parameters(element))
    if kind in ("function", "friend"):
        code = function_code(element)
    elif kind == "variable":
        value = text_of(element.find("initializer"))
        value = "" if value == "{}" or "detail::" in value.replace("detail::infinity_v", "") else value
        value = re.sub(r"detail::infinity_v<\w+>", "infinity", value)
        prefix = "static " if element.get("static") == "yes" else ""
        code = f"{prefix}{result_type(text_of(element.find('type')))} {name}{element.findtext('argsstring')}"
        code += (" " if value.startswith("=") else "") + value + ";"
    elif kind == "typedef":
        target = text_of(element.find("type")) + element.findtext("argsstring")
        code = f"{template}using {name} = {'…' if 'detail::' in target else target};"
    elif kind == "enum":
        code = f"enum class {name}"
    elif kind == "concept":
        code = f"{template}concept {name};"
    else:
        bases = [result_type(text_of(base)) for base in element.findall("basecompoundref")]
        bases = [base for base in bases if base != "auto" and "detail::" not in base]
        code = f"{template}{kind} {name}" + (" : " + ", ".join(bases) if bases else "")
    return plain(code)
