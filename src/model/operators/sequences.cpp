// Sequences and optional values, which exist only while a plan is made. An empty optional is an absent array.

#include <model/array/constant.hpp>
#include <model/operators/operator.hpp>

#include <algorithm>
#include <numeric>
#include <utility>

namespace weft::detail::model {
namespace {

/// A position among `count`, which may count from the end of `size` items.
Index position_in(const Context& c, std::size_t input, Index size, Index count) {
    const Index given = c.has(input) ? to_integer(c[input]) : count - 1;
    require(given >= -size && given < count && count > 0, "position ", given, " is out of range for ", size, " items");
    return given < 0 ? given + size : given;
}

std::vector<Array> copy_items(const Array& sequence) {
    Budget::spend(static_cast<double>(sequence.items().size() * sizeof(Array)));
    return sequence.items();
}

Arrays lower_sequence_insert(const Context& c) {
    std::vector<Array> items = copy_items(c[0]);
    items.insert(
        items.begin() + static_cast<std::ptrdiff_t>(position_in(c, 2, std::ssize(items), std::ssize(items) + 1)), c[1]);
    return Array::sequence(std::move(items));
}

Arrays lower_sequence_erase(const Context& c) {
    std::vector<Array> items = copy_items(c[0]);
    items.erase(items.begin() + static_cast<std::ptrdiff_t>(position_in(c, 1, std::ssize(items), std::ssize(items))));
    return Array::sequence(std::move(items));
}

Arrays lower_sequence_at(const Context& c) {
    const std::vector<Array>& items = c[0].items();
    return items[static_cast<std::size_t>(position_in(c, 1, std::ssize(items), std::ssize(items)))];
}

Arrays lower_split_to_sequence(const Context& c) {
    const Index axis = c.integer("axis", 0);
    const Index extent = c[0].extent(axis);
    std::vector<Index> lengths = c.has(1) ? to_integers(c[1]) : std::vector<Index>{1};
    if (!c.has(1) || c[1].rank() == 0) {
        const Index each = lengths[0];
        require(each > 0 && extent / each <= Index{most_operations}, "cannot cut an axis of ", extent,
                " into parts of ", each);
        lengths.assign(static_cast<std::size_t>(extent / each), each);
        if (extent % each != 0)
            lengths.push_back(extent % each);
    }
    Budget::spend(static_cast<double>(lengths.size()) * 1024);
    std::vector<Array> items;
    Index start = 0;
    for (const Index length : lengths) {
        const Array part = narrow(c[0], axis, start, length);
        items.push_back(c.has(1) || c.flag("keepdims", true) ? part : squeeze(part, {axis}));
        start += length;
    }
    require(start == extent, "the parts cover ", start, " of an axis of ", extent);
    return Array::sequence(std::move(items));
}

Arrays lower_concat_from_sequence(const Context& c) {
    return (c.flag("new_axis") ? stack : concatenate)(c[0].items(), c.integer("axis"));
}

} // namespace

Operators sequence_operators() {
    return {
        {"ConcatFromSequence", &lower_concat_from_sequence},
        {"Optional", [](const Context& c) -> Arrays { return c.optional(0); }},
        {"OptionalGetElement", [](const Context& c) -> Arrays { return c[0]; }},
        {"OptionalHasElement", [](const Context& c) -> Arrays { return full(DType::boolean, {}, c.has(0)); }},
        {"SequenceAt", &lower_sequence_at},
        {"SequenceConstruct", [](const Context& c) -> Arrays { return Array::sequence(c.inputs()); }},
        {"SequenceEmpty", [](const Context& /*c*/) -> Arrays { return Array::sequence({}); }},
        {"SequenceErase", &lower_sequence_erase},
        {"SequenceInsert", &lower_sequence_insert},
        {"SequenceLength", [](const Context& c) -> Arrays { return full(DType::i64, {}, c[0].items().size()); }},
        {"SplitToSequence", &lower_split_to_sequence},
    };
}

} // namespace weft::detail::model
