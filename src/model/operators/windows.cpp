#include <model/operators/windows.hpp>

namespace weft::detail::model {

Shape spatial_extents(const Array& x) {
    Shape extents;
    for (Index axis = 2; axis < x.rank(); ++axis)
        extents.push_back(x.extent(axis));
    return extents;
}

Window read_window(const Context& c, const Shape& extents, const Shape& taps) {
    const std::size_t axes = extents.size();
    require(taps.size() == axes, "a window of ", taps, " does not fit the spatial axes ", extents);
    const auto list = [&](const char* name, std::size_t count, Index usual) {
        const std::vector<Index> given = c.integers(name);
        require(given.empty() || given.size() == count, "the attribute ", name, " must have ", count, " numbers, not ",
                given.size());
        return given.empty() ? std::vector<Index>(count, usual) : given;
    };
    const std::vector<Index> strides = list("strides", axes, 1);
    const std::vector<Index> dilations = list("dilations", axes, 1);
    const std::vector<Index> pads = list("pads", 2 * axes, 0);
    const std::size_t padding = c.choice("auto_pad", {"NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"});
    Window window;
    for (std::size_t axis = 0; axis < axes; ++axis) {
        Sliding& own = window.emplace_back(Sliding{taps[axis], strides[axis], dilations[axis]});
        if (padding < 2) {
            own.before = pads[axis];
            own.after = pads[axes + axis];
        } else if (padding > 2) {
            own.pad_to_same(extents[axis], padding == 3);
        }
        own.check();
    }
    return window;
}

} // namespace weft::detail::model
