// Arrays themselves, and how known ones are made and read.

#include <model/array/constant.hpp>
#include <model/array/expr.hpp>
#include <model/plan/recorder.hpp>

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>

namespace weft::detail::model {
namespace {

template <class T>
Array one_element(T value) {
    return constant(dtype_of<T>, {}, std::as_bytes(std::span(&value, 1)));
}

/// A float saturates, so that infinity may bound integers.
Index whole_number(const Operand& number) {
    if (number.is_whole || local::isnan(number.real))
        return number.whole;
    return number.real >= 0x1p63 ? max_v<Index> : static_cast<Index>(std::max(number.real, -0x1p63));
}

template <class T>
std::vector<T> elements_of(const Array& x) {
    // Tables of this size are no shapes or options.
    if (x.size() > (Index{1} << 28U))
        fail<ShapeError>("an array of shape ", x.shape(), " is too large to be a parameter");
    const Array known = fetch(x);
    const ExprPtr dense = make_source(nullptr, Site(nullptr).contiguous(cast(known, dtype_of<T>)));
    const T* const first = reinterpret_cast<const T*>(dense->source.host_address());
    return {first, first + x.size()};
}

Array only_element(const Array& x) {
    if (x.size() != 1)
        fail<ShapeError>("one element is needed, but the shape is ", x.shape());
    return x;
}

} // namespace

Array Array::sequence(std::vector<Array> items) {
    Array result;
    for (const Array& item : items)
        static_cast<void>(item.expr());
    result.type_ = items.empty() ? DType::f32 : items[0].type();
    result.items_ = std::make_shared<const std::vector<Array>>(std::move(items));
    return result;
}

const std::vector<Array>& Array::items() const {
    if (items_ == nullptr)
        fail<ValueError>("a sequence is needed, and not a tensor");
    return *items_;
}

const std::shared_ptr<Expr>& Array::expr() const {
    if (expr_ == nullptr)
        fail<ValueError>(items_ != nullptr ? "a tensor is needed, and not a sequence" : "a tensor is missing");
    return expr_;
}

const Shape& Array::shape() const {
    return expr()->shape;
}

Index Array::rank() const {
    return static_cast<Index>(shape().size());
}

Index Array::size() const {
    return element_count(shape());
}

Index Array::axis(Index given) const {
    if (given < -rank() || given >= rank())
        fail<ShapeError>("axis ", given, " is out of range for shape ", shape());
    return given < 0 ? given + rank() : given;
}

Index Array::extent(Index given) const {
    return shape()[static_cast<std::size_t>(axis(given))];
}

bool Array::is_known() const {
    return expr()->recorder == nullptr;
}

Array empty_array(DType type, const Shape& shape) {
    return {make_source(nullptr, allocate_constant(held_type(type), shape)), type};
}

Array narrow_constant(DType type, const Shape& shape, std::span<const std::byte> elements) {
    check_size(shape);
    const Index bytes = element_count(shape) * static_cast<Index>(size_of(type));
    if (bytes != std::ssize(elements))
        fail<ShapeError>(name_of(type), " ", shape, " takes ", bytes, " bytes, but there are ", elements.size());
    const Source memory = allocate_constant(type, shape);
    if (type == DType::boolean)
        std::transform(elements.begin(), elements.end(), memory.host_address(),
                       [](std::byte truth) { return std::byte{truth != std::byte{0}}; });
    else
        std::copy(elements.begin(), elements.end(), memory.host_address());
    return {make_source(nullptr, memory), type};
}

Array widened(const Array& x) {
    return {convert(x.expr(), held_type(x.type())), x.type()};
}

Array constant(DType type, const Shape& shape, std::span<const std::byte> elements) {
    return widened(narrow_constant(type, shape, elements));
}

Array full(DType type, const Shape& shape, const Operand& number) {
    if (!number.is_number)
        return broadcast_to(cast(reshape(number.array, {}), type), shape);
    if (type == DType::f64)
        return broadcast_to(one_element(number.real), shape);
    if (is_float(type))
        return broadcast_to(cast(one_element(static_cast<float>(number.real)), type), shape);
    const Index whole = type == DType::boolean ? Index{number.real != 0} : whole_number(number);
    const ElementBytes bytes = element_bytes(static_cast<std::uint64_t>(whole), size_of(type));
    return broadcast_to(constant(type, {}, std::span(bytes).first(size_of(type))), shape);
}

Array arange(Index count) {
    const Source memory = allocate_constant(DType::i64, {count});
    Index* const first = reinterpret_cast<Index*>(memory.host_address());
    std::iota(first, first + count, Index{0});
    return Site(nullptr).result(memory, DType::i64);
}

Array fetch(const Array& x) {
    return x.is_known() ? x : x.expr()->recorder->read_back(x);
}

std::vector<Index> to_integers(const Array& x) {
    return elements_of<Index>(x);
}

std::vector<double> to_reals(const Array& x) {
    return elements_of<double>(x);
}

Index to_integer(const Array& x) {
    return to_integers(only_element(x))[0];
}

double to_real(const Array& x) {
    return to_reals(only_element(x))[0];
}

} // namespace weft::detail::model
