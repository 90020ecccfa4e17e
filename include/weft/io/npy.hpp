#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/local.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/source.hpp>
#include <weft/core/tensor.hpp>
#include <weft/io/array_options.hpp>
#include <weft/io/file.hpp>
#include <weft/io/host.hpp>
#include <weft/io/npy_header.hpp>
#include <weft/io/output_file.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/rearrange.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// What an assignment accepts, and the conversions to floats that `convert_npy_elements` checks for overflow: from any
/// integer, and from `double` to `float`, since NumPy makes 64-bit numbers unasked.
constexpr bool loadable(DType from, DType to) {
    if (is_complex(to))
        return loadable(part_dtype(from), part_dtype(to));
    if (is_complex(from))
        return false;
    return assignable(from, to) || (is_float(to) && !is_float(from)) || (from == DType::f64 && to == DType::f32);
}

/// It goes by the bits, since -ffinite-math-only removes comparisons with infinity.
template <class T>
bool is_infinite_element(T element) {
    if constexpr (Float<T>) {
        using Bits = unsigned_t<sizeof(T)>;
        constexpr Bits all_but_sign = std::numeric_limits<Bits>::max() / 2;
        return (local::bit_cast<Bits>(element) & all_but_sign) == local::bit_cast<Bits>(infinity_v<T>);
    } else if constexpr (Complex<T>) {
        return is_infinite_element(element.real()) || is_infinite_element(element.imag());
    } else {
        return false;
    }
}

/// Reads numbers of the file's own type, and leaves them valid for this machine. Extended ones become doubles.
inline void read_npy_elements(ByteStream& file, const NpyHeader& header, std::byte* out, std::size_t count) {
    const std::size_t size = header.number_size();
    file.read(out, count * size);
    if (header.type == DType::boolean) {
        // NumPy takes any nonzero byte as true, where C++ allows only 1.
        for (std::size_t i = 0; i < count; ++i)
            out[i] = out[i] == std::byte{0} ? std::byte{0} : std::byte{1};
    } else if (header.swapped) {
        for (std::size_t i = 0; i < count; ++i)
            std::reverse(out + i * size, out + (i + 1) * size);
    }
    for (std::size_t i = 0; header.is_extended && i < count; ++i) {
        long double extended = 0;
        std::memcpy(&extended, out + i * size, sizeof(extended));
        const double rounded = static_cast<double>(extended);
        if (is_infinite_element(rounded) && rounded != extended)
            file.fail("it holds ", extended, ", which is beyond the range of double");
        std::memcpy(out + i * sizeof(rounded), &rounded, sizeof(rounded));
    }
}

/// A plain loop: it keeps up with a disk, and compiles far faster than a kernel for each type that a file may hold.
template <DType From, class T>
void convert_npy_elements(const File& file, const std::byte* from, T* to, std::size_t count) {
    if constexpr (loadable(From, dtype_of<T>)) {
        for (std::size_t i = 0; i < count; ++i) {
            type_of<From> element;
            std::memcpy(&element, from + i * sizeof(element), sizeof(element));
            to[i] = number_as<T>(element);
            if (sizeof(part_t<T>) <= sizeof(element) && is_infinite_element(to[i]) && !is_infinite_element(element))
                file.fail("it holds ",
                          number_as<std::conditional_t<ShortFloat<type_of<From>>, float, type_of<From>>>(element),
                          ", which is beyond the range of ", name_of(dtype_of<T>), "; load it as ", name_of(From),
                          ", then use wf::cast or wf::saturate_cast");
        }
    }
}

template <class T, std::size_t... Types>
void read_converted(ByteStream& file, const NpyHeader& header, T* out, std::size_t count,
                    std::index_sequence<Types...> /*every DType*/) {
    constexpr std::array converters{&convert_npy_elements<static_cast<DType>(Types), T>...};
    std::array<std::byte, 16384> chunk{};
    const std::size_t step = chunk.size() / header.number_size();
    for (std::size_t done = 0; done < count; done += step) {
        const std::size_t now = local::min(step, count - done);
        read_npy_elements(file, header, chunk.data(), now);
        converters[static_cast<std::size_t>(header.type)](file, chunk.data(), out + done, now);
    }
}

template <class T>
void read_numbers(ByteStream& file, const NpyHeader& header, T* out, std::size_t count) {
    if (header.type == dtype_of<T> && !header.is_extended)
        read_npy_elements(file, header, reinterpret_cast<std::byte*>(out), count);
    else
        read_converted(file, header, out, count, std::make_index_sequence<static_cast<std::size_t>(DType::f64) + 1>());
}

/// The elements that come next in a file, which are `loadable` as `T`.
template <class T>
Source read_array(const char* operation, ByteStream& file, const NpyHeader& header, const Shape& shape) {
    Source array = allocate<Cpu>(operation, dtype_of<T>, shape);
    const std::size_t count = static_cast<std::size_t>(element_count(shape));
    if (Complex<T> && header.is_complex)
        read_numbers(file, header, reinterpret_cast<part_t<T>*>(array.host_address()), 2 * count);
    else
        read_numbers(file, header, reinterpret_cast<T*>(array.host_address()), count);
    return array;
}

/// The shape of an array of complex numbers, when each is loaded as a pair.
inline Shape paired_shape(const File& file, Shape shape, const LoadArrayOptions& options) {
    if (!options.complex_as_pairs)
        file.fail("it holds complex numbers; load them as std::complex, or set complex_as_pairs to load their real and "
                  "imaginary parts along a last axis");
    if (shape.size() == max_rank)
        file.fail("its shape has ", max_rank, " axes, and the parts of its complex numbers need one more");
    shape.push_back(2);
    return shape;
}

template <class T>
Source read_npy(const char* operation, ByteStream& file, const LoadArrayOptions& options) {
    const NpyHeader header = read_npy_header(file, options);
    // Fortran order is the row-major order of the transpose. The parts of a complex number stay together.
    Shape stored_shape;
    Shape axes;
    for (std::size_t axis = 0; axis < header.shape.size(); ++axis) {
        const std::size_t stored_axis = header.fortran_order ? header.shape.size() - 1 - axis : axis;
        stored_shape.push_back(header.shape[stored_axis]);
        axes.push_back(static_cast<Index>(stored_axis));
    }
    if (header.is_complex && !Complex<T>) {
        stored_shape = paired_shape(file, stored_shape, options);
        axes.push_back(static_cast<Index>(axes.size()));
    }
    if (!loadable(header.type, dtype_of<T>))
        file.fail(name_of(dtype_of<T>), " cannot hold its ", numpy_name(header), " elements; load them as ",
                  name_of(header.type), ", then use wf::cast or wf::saturate_cast");

    Source stored = read_array<T>(operation, file, header, stored_shape);
    if (header.fortran_order)
        return to_host(transpose(from_host<T, Cpu>(std::move(stored)), axes));
    return stored;
}

inline void write_npy(const std::filesystem::path& path, const Source& host) {
    const std::string header = format_npy_header(host.type, host.shape());
    OutputFile file("save_npy", path);
    file.write(header);
    file.write(host.host_address(), byte_count(host));
    file.commit();
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ISA {

/// What a .npy file holds.
struct NpyInfo {
    Shape shape;
    /// NumPy's name for the element type, such as "uint8" or "float32".
    std::string dtype;
    /// Whether the file is column-major. `load_npy` gives a row-major tensor either way.
    bool fortran_order = false;
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// Describes a .npy file without reading its elements. Throws IoError if no `load_npy` could read it.
[[nodiscard]] inline NpyInfo npy_info(const std::filesystem::path& path, const LoadArrayOptions& options = {}) {
    detail::check_options("npy_info", options);
    detail::InputFile file("npy_info", path);
    const detail::NpyHeader header = detail::read_npy_header(file, options);
    return {header.shape, detail::numpy_name(header), header.fortran_order};
}

/// The array in a .npy file. Its elements are converted if an assignment to `T` would accept their type. Integers are
/// also rounded to any floating-point type, and doubles to `float`, also as the parts of complex numbers. Throws
/// IoError for any other type, for a finite number that would become infinite, and for a missing or damaged file.
template <detail::Element T, Backend B = Cpu>
[[nodiscard]] Tensor<T, B> load_npy(const std::filesystem::path& path, const LoadArrayOptions& options = {}) {
    detail::check_options("load_npy", options);
    detail::InputFile file("load_npy", path);
    return detail::from_host<T, B>(detail::read_npy<detail::canonical_t<T>>("load_npy", file, options));
}

/// Writes an expression from any backend as a .npy file; `bfloat16`, which NumPy lacks, is written as `float`.
/// Throws IoError on failure, and then leaves any earlier file as it was.
template <Expression E>
void save_npy(const std::filesystem::path& path, const E& expression) {
    if constexpr (std::same_as<value_type_t<E>, bfloat16>)
        detail::write_npy(path, detail::to_host(cast<float>(expression)));
    else
        detail::write_npy(path, detail::to_host(expression));
}

} // namespace WEFT_ABI
} // namespace weft
