// A library for sorting.py, which times it in turn with NumPy or PyTorch.

#include <weft/weft.hpp>
#if defined(WEFT_BENCH_OPENCL)
#include <weft/opencl.hpp>
#endif

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <numeric>
#include <string_view>
#include <vector>

namespace wf = weft;

namespace {

/// Seconds for one repeat, after one that warms up.
template <class B>
double seconds(int repeats, const std::function<void()>& work) {
    work();
    wf::synchronize<B>();
    const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; ++i)
        work();
    wf::synchronize<B>();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / repeats;
}

template <class B, class T>
double time_weft(std::string_view name, const wf::View<const T>& host, int axis, int k, int repeats) {
    const wf::Tensor<T, B> x = wf::to<B>(host);
    if (name == "sort")
        return seconds<B>(repeats, [&] { static_cast<void>(wf::eval(sort(x, axis))); });
    if (name == "argsort")
        return seconds<B>(repeats, [&] { static_cast<void>(wf::eval(argsort(x, axis))); });
    if (name == "median")
        return seconds<B>(repeats, [&] { static_cast<void>(wf::eval(median(x, axis))); });
    if (name == "top_k")
        return seconds<B>(repeats, [&] { static_cast<void>(top_k(x, k, axis)); });
    const wf::Tensor<T, B> sorted = sort(slice(x, 0, wf::range(0, k)));
    return seconds<B>(repeats, [&] { static_cast<void>(wf::eval(searchsorted(sorted, x))); });
}

/// The standard algorithm on each row.
template <class T>
double time_standard(std::string_view name, const wf::View<const T>& x, int k, int repeats) {
    const std::int64_t length = x.shape()[1];
    std::vector<T> values(static_cast<std::size_t>(x.size()));
    std::vector<std::int64_t> indices(values.size());
    return seconds<wf::Cpu>(repeats, [&] {
        for (std::int64_t start = 0; start < x.size(); start += length) {
            const T* const row = x.data() + start;
            T* const copy = values.data() + start;
            std::int64_t* const order = indices.data() + start;
            if (name == "argsort" || name == "top_k")
                std::iota(order, order + length, 0);
            else
                std::copy_n(row, length, copy);
            if (name == "sort")
                std::sort(copy, copy + length);
            else if (name == "median")
                std::nth_element(copy, copy + length / 2, copy + length);
            else if (name == "argsort")
                std::stable_sort(order, order + length,
                                 [&](std::int64_t a, std::int64_t b) { return row[a] < row[b]; });
            else
                std::partial_sort(order, order + k, order + length,
                                  [&](std::int64_t a, std::int64_t b) { return row[a] > row[b]; });
        }
    });
}

template <class T>
double time_on(std::string_view where, std::string_view name, const void* data, const wf::Shape& shape, int axis, int k,
               int repeats) {
    const wf::View<const T> x = wf::borrow(static_cast<const T*>(data), shape);
#if defined(WEFT_BENCH_OPENCL)
    if (where == "device")
        return time_weft<wf::OpenCL>(name, x, axis, k, repeats);
#endif
    return where == "std" ? time_standard(name, x, k, repeats) : time_weft<wf::Cpu>(name, x, axis, k, repeats);
}

} // namespace

extern "C" double time_sorting(const char* where, const char* name, const void* data, int element_size, int rows,
                               int columns, int axis, int k, int repeats) {
    return (element_size == 4 ? time_on<float> : time_on<double>)(where, name, data, {rows, columns}, axis, k, repeats);
}
