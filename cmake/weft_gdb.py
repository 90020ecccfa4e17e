"""Pretty-printers for weft's tensors, views, lazy expressions and shapes. In gdb, say `source weft_gdb.py`.

They only read memory and call nothing in the program, so they also work on core files.
"""

import math
import re
import struct

import gdb
import gdb.printing

# For each weft::detail::DType, its name and the format of its bytes.
ELEMENTS = {
    "boolean": ("bool", "?"), "i8": ("int8", "b"), "i16": ("int16", "h"), "i32": ("int32", "i"), "i64": ("int64", "q"),
    "u8": ("uint8", "B"), "u16": ("uint16", "H"), "u32": ("uint32", "I"), "u64": ("uint64", "Q"), "f16": ("half", "e"),
    "bf16": ("bfloat16", "H"), "f32": ("float", "f"), "f64": ("double", "d"), "c64": ("complex<float>", "2f"),
    "c128": ("complex<double>", "2d"),
}
MAX_RANK = 8


def extents(shape):
    """The numbers of a weft::Shape. Raises ValueError for one that has not been constructed yet."""
    rank = int(shape["size_"])
    if rank > MAX_RANK:
        raise ValueError("not a shape")
    # The only member of a std::array has a different name in each standard library.
    array = shape["values_"]
    numbers = array[array.type.strip_typedefs().fields()[0]]
    return tuple(int(numbers[axis]) for axis in range(rank))


def address_of(source):
    """Where the storage of a weft::detail::Source begins."""
    origin = source["origin"]
    try:
        pointer = origin["_M_ptr"]
    except gdb.error:
        pointer = origin["__ptr_"]
    return int(pointer.cast(gdb.lookup_type("weft::detail::Storage").pointer())["handle"])


def shortest(number, code):
    """The fewest digits that read back as the same float of this format."""
    for digits in range(1, 18):
        text = f"{number:.{digits}g}"
        try:
            if not math.isfinite(number) or struct.pack(code, float(text)) == struct.pack(code, number):
                break
        except OverflowError:
            pass
    return repr(float(text))


class Elements:
    """The strided elements of a tensor or a view on the host."""

    def __init__(self, source, kind):
        self.kind = kind
        self.code = ELEMENTS[kind][1]
        self.format = struct.Struct(("<" if "little" in gdb.execute("show endian", to_string=True) else ">") + self.code)
        self.shape = extents(source["layout"]["shape_"])
        self.strides = extents(source["layout"]["strides_"])
        self.start = address_of(source) + int(source["layout"]["offset_"]) * self.format.size
        self.limit = gdb.parameter("print elements") or math.inf
        self.is_summary = math.prod(self.shape) > self.limit
        self.shown = 0

    def number(self, offset):
        self.shown += 1
        parts = self.format.unpack(gdb.selected_inferior().read_memory(self.start + offset * self.format.size, self.format.size))
        if self.kind == "bf16":
            return shortest(struct.unpack("f", struct.pack("I", parts[0] << 16))[0], "f")
        if self.code[-1] not in "efd":
            return str(parts[0]).lower()
        texts = [shortest(part, self.code[-1]) for part in parts]
        return texts[0] if len(texts) == 1 else f"({texts[0]}, {texts[1]})"

    def text(self, axis=0, offset=0):
        """Beyond gdb's `print elements`, it shows the first and last three along each axis, and then stops."""
        if axis == len(self.shape):
            return self.number(offset)
        extent = self.shape[axis]
        items = []
        for index in [0, 1, 2, None, *range(extent - 3, extent)] if self.is_summary and extent > 6 else range(extent):
            if self.shown >= self.limit:
                items.append("...")
                break
            items.append("..." if index is None else self.text(axis + 1, offset + index * self.strides[axis]))
        return "{" + ", ".join(items) + "}"


class TensorPrinter:
    def __init__(self, value, name, is_on_host):
        self.source = value["source_"]
        self.name = name
        self.is_on_host = is_on_host

    def to_string(self):
        try:
            kind = str(self.source["type"]).rpartition("::")[2]
            shape = extents(self.source["layout"]["shape_"])
            title = f"{self.name}<{ELEMENTS[kind][0]}> of shape {shape}"
            if not self.is_on_host:
                return title + " on a device"
            return title if 0 in shape else f"{title} = {Elements(self.source, kind).text()}"
        except (gdb.error, KeyError, ValueError, IndexError, OverflowError):
            return f"<{self.name} that is uninitialised, optimised out or unreadable>"


class ShapePrinter:
    def __init__(self, shape, title=""):
        self.shape = shape
        self.title = title

    def to_string(self):
        try:
            return f"{self.title}{extents(self.shape)}"
        except (gdb.error, ValueError):
            return f"{self.title}<uninitialised or optimised out>"


class WeftPrinters(gdb.printing.PrettyPrinter):
    def __call__(self, value):
        if value.type.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
            value = value.referenced_value()
        name = value.type.strip_typedefs().unqualified().tag or ""
        if name == "weft::Shape":
            return ShapePrinter(value)
        if re.fullmatch(r"weft::detail::\w+::Lazy<.*>", name):
            return ShapePrinter(value["shape_"], "lazy expression of shape ")
        found = re.fullmatch(r"weft::(?:detail::\w+::Promoted)?(Tensor|View)<.*weft::(\w+)>", name)
        return found and TensorPrinter(value, found[1], found[2] == "Cpu")


gdb.printing.register_pretty_printer(gdb.current_objfile(), WeftPrinters("weft"), replace=True)
