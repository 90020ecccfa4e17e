#pragma once

// The tables of Fourier transforms, which are computed on the host, and kept on the device in its plan cache.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/observer.hpp>
#include <weft/core/plan_cache.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/explain.hpp>
#include <weft/expr/fft/chirp.hpp>
#include <weft/expr/fft/line.hpp>
#include <weft/expr/fft/roots.hpp>
#include <weft/opencl/engine.hpp>
#include <weft/opencl/fft/sweep.hpp>
#include <weft/opencl/lasting.hpp>
#include <weft/opencl/runtime/context.hpp>

#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

template <class T>
class FourierTables {
public:
    /// Imaginary tables are for a plan that is never run.
    explicit FourierTables(bool is_imaginary) : is_imaginary_(is_imaginary) {}

    /// A stage that follows transforms of `done` points finds the twiddle of its input k and their point j at
    /// `k * done + j`, where k is at least 1.
    [[nodiscard]] Source twiddles(const SweepSpec& spec) const {
        return kept(Kind::twiddles, spec.length, spec.length, [&](Point* to) {
            const fourier::Radices radices = spec.radices();
            const fourier::Roots<T> roots(spec.length);
            for (Index stage = 1, done = radices.stages[0]; stage < radices.count; done *= radices.stages[stage++]) {
                for (Index i = done; i < radices.stages[stage] * done; ++i)
                    to[i] = roots(i / done * (i % done) * (spec.length / done / radices.stages[stage]));
            }
        });
    }

    [[nodiscard]] Source real_twiddles(Index length, bool is_inverse) const {
        return kept(is_inverse ? Kind::inverse_real_twiddles : Kind::real_twiddles, length, length / 2, [&](Point* to) {
            const fourier::Roots<T> roots(length, is_inverse);
            for (Index k = 0; k < length / 2; ++k)
                to[k] = fourier::real_twiddle(roots, k, is_inverse);
        });
    }

    static int shift_of(Index length) { return (local::bit_width(static_cast<std::uint64_t>(length)) + 1) / 2; }

    /// The first 2^shift roots of a length, and then every 2^shift-th.
    [[nodiscard]] Source roots(Index length) const {
        const Index fine = Index{1} << shift_of(length);
        return kept(Kind::roots, length, 2 * fine, [&](Point* to) {
            const fourier::Roots<T> all(length);
            for (Index k = 0; k < fine; ++k) {
                to[k] = all(k);
                to[fine + k] = all(k * fine);
            }
        });
    }

    [[nodiscard]] Source chirp(Index n) const {
        return kept(Kind::chirp, n, n, [&](Point* to) { fourier::write_chirp(to, n, false); });
    }

    /// The conjugate of the spectrum of Bluestein's filter. `transform(from, to)` computes a long one.
    template <class Transform>
    [[nodiscard]] Source filter(Index n, Index length, const Transform& transform) const {
        return cached(Kind::filter, n, length, [&] {
            const Source given = uploaded(length, [&](Point* to) { fourier::write_chirp_filter(to, n, length, true); });
            if (length <= fourier::longest_summed_spectrum)
                return given.origin;
            const Source spectrum = lasting_memory(Layout(Shape{length}), type);
            transform(given, spectrum);
            return spectrum.origin;
        });
    }

private:
    using Point = fourier::Point<T>;

    enum class Kind : std::uint8_t { twiddles, real_twiddles, inverse_real_twiddles, roots, chirp, filter };

    static constexpr DType type = dtype_of<std::complex<T>>;

    template <class Fill>
    static Source uploaded(Index count, const Fill& fill) {
        List<Point> points;
        points.assign(static_cast<std::size_t>(count), {});
        fill(points.begin());
        return lasting_copy(points.begin(), Layout(Shape{count}), type);
    }

    template <class Make>
    [[nodiscard]] Source cached(Kind kind, Index length, Index count, const Make& make) const {
        if (is_imaginary_)
            return imaginary_memory("fft", type, {count});
        const PlanKey key{length, 16 * static_cast<Index>(kind) + Index{sizeof(T)}};
        const auto entry = [&] {
            const ObserverScope once(nullptr); // a recording does not repeat this
            return PlanCache<>::Entry{make(), count * Index{sizeof(Point)}};
        };
        return {driver::Context::current().fourier_tables().template get<Origin>(key, entry), Layout(Shape{count}),
                type};
    }

    template <class Fill>
    [[nodiscard]] Source kept(Kind kind, Index length, Index count, const Fill& fill) const {
        return cached(kind, length, count, [&] { return uploaded(count, fill).origin; });
    }

    bool is_imaginary_;
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
