// Fourier transforms. An array holds no complex numbers, so the node's are seen as pairs of real ones.

#include <model/array/expr.hpp>
#include <model/array/layers.hpp>

#include <cstddef>

namespace weft::detail::model {
namespace {

Source as_complex(const Site& site, const Array& pairs) {
    Source source = site.contiguous(pairs);
    if (source.layout.offset() % 2 != 0)
        source = make_copy_node("copy", source);
    const Layout dense(fourier::without_axis(source.shape(), source.shape().size() - 1));
    return {source.origin,
            {dense.shape(), dense.strides(), source.layout.offset() / 2},
            source.type == DType::f32 ? DType::c64 : DType::c128};
}

} // namespace

Array fourier_transform(const Array& x, Index axis, const fourier::Line& line) {
    const fourier::AxisTransform step{static_cast<std::size_t>(axis), line,
                                      line.is_inverse ? 1 / static_cast<double>(line.length) : 1};
    fourier::Transforms transforms{line.reads_reals() ? x.shape()
                                                      : fourier::without_axis(x.shape(), x.shape().size() - 1)};
    transforms.add(step);
    Shape shape = step.after(transforms.operand);
    if (!line.writes_reals())
        shape.push_back(2);
    if (x.size() == 0)
        return full(x.type(), shape, 0);
    check_size(shape);
    const Site site{x};
    const Source result =
        site.device().transform(line.reads_reals() ? site.source(x) : as_complex(site, x), transforms);
    return site.result(line.writes_reals() ? result : interleaved_source(result), x.type());
}

} // namespace weft::detail::model
