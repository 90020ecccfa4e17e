// The Fourier transforms that fourier.py times: weft's, on one thread or on a GPU, and FFTW's with measured plans.

#include <weft/fft.hpp>
#if defined(WEFT_BENCH_OPENCL)
#include <weft/opencl.hpp>
#endif
#if defined(WEFT_BENCH_FFTW)
#include <fftw3.h>
#endif

#include <array>
#include <chrono>
#include <complex>
#include <cstddef>
#include <cstring>
#include <exception>
#include <functional>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <type_traits>

namespace wf = weft;

namespace {

struct Work {
    std::function<void(int repeats)> run;
    std::function<void(void* to)> copy_result;
};

/// Transforms of (batch, rows, columns) along the last axis, and along the rows too if there are several.
struct Case {
    std::string_view function;
    const void* data;
    int batch;
    int rows;
    int columns;

    template <class T, class B = wf::Cpu>
    [[nodiscard]] wf::Tensor<T, B> operand() const {
        return wf::to<B>(wf::borrow(static_cast<const T*>(data), {batch, rows, columns}));
    }
};

template <class T, class B>
std::function<void(void*)> copier_of(const std::shared_ptr<wf::Tensor<T, B>>& result) {
    return [result](void* to) { wf::borrow(static_cast<T*>(to), result->shape()) = wf::to<wf::Cpu>(*result); };
}

template <class Expression>
Work assigning(const Expression& expression) {
    using B = wf::backend_t<Expression>;
    const auto result = std::make_shared<wf::Tensor<typename Expression::value_type, B>>(expression);
    const auto run = [=](int repeats) {
        for (int i = 0; i < repeats; ++i)
            *result = expression;
        wf::synchronize<B>();
    };
    return {run, copier_of(result)};
}

template <class T, class B>
Work with_weft(const Case& work) {
    const wf::fft::AxesOptions options{.axes = work.rows == 1 ? wf::Shape{2} : wf::Shape{1, 2}};
    if (work.function == "fft")
        return assigning(wf::fft::fftn(work.operand<std::complex<T>, B>(), options));
    if (work.function == "rfft")
        return assigning(wf::fft::rfftn(work.operand<T, B>(), options));
    const auto z = wf::fft::rfft(work.operand<T, B>() * wf::fft::hann<T, B>(work.columns));
    return assigning(real(z) * real(z) + imag(z) * imag(z));
}

#if defined(WEFT_BENCH_FFTW)
/// The functions are FFTW's for one precision, whose complex type is `C`.
template <class T, class C, class Plan>
Work with_fftw(const Case& work, auto plan_complex, auto plan_real, void (*execute)(Plan), void (*destroy)(Plan)) {
    const bool is_real = work.function == "rfft";
    const int bins = is_real ? work.columns / 2 + 1 : work.columns;
    const std::array<int, 2> lengths{work.rows, work.columns};
    const int size = work.rows * work.columns;
    const auto input = std::make_shared<wf::Tensor<T>>(wf::empty<T>({work.batch, size, is_real ? 1 : 2}));
    const auto result =
        std::make_shared<wf::Tensor<std::complex<T>>>(wf::empty<std::complex<T>>({work.batch, work.rows, bins}));
    C* const out = reinterpret_cast<C*>(result->data());
    const std::shared_ptr<std::remove_pointer_t<Plan>> plan{
        is_real ? plan_real(2, lengths.data(), work.batch, input->data(), nullptr, 1, size, out, nullptr, 1,
                            work.rows * bins, FFTW_MEASURE)
                : plan_complex(2, lengths.data(), work.batch, reinterpret_cast<C*>(input->data()), nullptr, 1, size,
                               out, nullptr, 1, size, FFTW_FORWARD, FFTW_MEASURE),
        destroy};
    // Measuring has overwritten the input.
    std::memcpy(input->data(), work.data, static_cast<std::size_t>(input->size()) * sizeof(T));
    const auto run = [plan, execute, input](int repeats) {
        for (int i = 0; i < repeats; ++i)
            execute(plan.get());
    };
    return {run, copier_of(result)};
}
#endif

Work work_of(std::string_view where, [[maybe_unused]] bool is_double, const Case& work) {
    wf::set_num_threads(1);
    if (where == "weft")
        return is_double ? with_weft<double, wf::Cpu>(work) : with_weft<float, wf::Cpu>(work);
#if defined(WEFT_BENCH_FFTW)
    if (where == "fftw" && is_double)
        return with_fftw<double, fftw_complex>(work, &fftw_plan_many_dft, &fftw_plan_many_dft_r2c, &fftw_execute,
                                               &fftw_destroy_plan);
    if (where == "fftw")
        return with_fftw<float, fftwf_complex>(work, &fftwf_plan_many_dft, &fftwf_plan_many_dft_r2c, &fftwf_execute,
                                               &fftwf_destroy_plan);
#endif
#if defined(WEFT_BENCH_OPENCL)
    if (where == "gpu" && wf::opencl::device().is_gpu)
        return is_double ? with_weft<double, wf::OpenCL>(work) : with_weft<float, wf::OpenCL>(work);
#endif
    throw std::runtime_error("this build, or this machine, lacks what the benchmark needs");
}

} // namespace

/// Null after an error.
extern "C" void* prepare(const char* where, const char* function, int is_double, const void* data, int batch, int rows,
                         int columns) try {
    return new Work(work_of(where, is_double != 0, {function, data, batch, rows, columns}));
} catch (const std::exception& error) {
    std::cerr << where << ": " << error.what() << '\n';
    return nullptr;
}

/// The seconds of one repeat.
extern "C" double time_work(const void* work, int repeats) {
    static_cast<const Work*>(work)->run(1);
    const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    static_cast<const Work*>(work)->run(repeats);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / repeats;
}

extern "C" void finish(const void* work, void* result) {
    const std::unique_ptr<const Work> owner(static_cast<const Work*>(work));
    owner->copy_result(result);
}
