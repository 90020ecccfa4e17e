#pragma once

// One seeded round of a differential test: its choices, its operands and its checks.

#include "differential/buffer.hpp"
#include "support/layouts.hpp"
#include "support/operations.hpp"
#include "support/stencils.hpp"
#include "support/tensors.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace test {

/// Elements in a buffer of their own, and the same as a plain array.
template <class T, class B>
struct Operand {
    wf::View<const T, B> view;
    Array values;
};

/// How far a finite value may be from the expected one. The sign of a zero is then ignored too.
struct Tolerance {
    Real absolute = 0;
    Real relative = 0;
};

/// What a round does follows from its seed, and from whether it may be large. The moduli that choose its kind are
/// primes, so that every kind meets every `turn`.
class Trial : public Random {
public:
    explicit Trial(std::uint32_t seed, bool may_be_large = true)
        : Random(seed), seed_(seed), is_large_(may_be_large && seed % 19 == 2) {}

    /// Starts again with the same choices, and keeps the results for `check_as_on_cpu`.
    void restart() {
        static_cast<Random&>(*this) = Random(seed_);
        next_result_ = 0;
        log_.clear();
        approximations_.clear();
    }

    /// Which of a family's variants this is. Successive seeds take them in turn.
    [[nodiscard]] std::size_t turn(std::size_t variants) const { return seed_ % variants; }

    /// Large enough for several threads, tiles and work-groups.
    [[nodiscard]] bool is_large() const { return is_large_; }

    /// Everything is contiguous and aligned, which the fastest paths need and chance would rarely give.
    [[nodiscard]] bool is_tidy() const { return seed_ % 11 % 3 == 1; }

    /// A GPU runs the kernels of other devices, and they run a GPU's.
    [[nodiscard]] bool swaps_kernels() const { return seed_ % 7 == 3; }

    /// From here on, `numbers` of a float type have all their digits, so that nearly every operation on them rounds.
    void make_inexact() { is_inexact_ = true; }
    [[nodiscard]] bool is_inexact() const { return is_inexact_; }

    [[nodiscard]] std::int64_t size(std::int64_t usual, std::int64_t large) const { return is_large_ ? large : usual; }

    /// In a tidy round, an extent that is not short often fills whole vectors.
    std::int64_t extent(std::int64_t least, std::int64_t most) { return aligned(between(least, most)); }

    Dims shape(std::int64_t elements, std::size_t least_rank = 0) {
        Dims extents = random_shape(*this, elements);
        extents.resize(std::max(extents.size(), least_rank), 5);
        if (!extents.empty())
            extents.back() = aligned(extents.back());
        return extents;
    }

    Array noise(const Dims& extents, std::int64_t low, std::int64_t high) {
        return test::noise(extents, low, high, static_cast<std::uint32_t>(bits()));
    }

    /// Whole numbers from `low` to `high`, unless the round is inexact.
    template <class T>
    Array numbers(const Dims& extents, std::int64_t low, std::int64_t high) {
        return is_inexact_ && type<T>.is_float() ? inexact_noise(type<T>, extents, static_cast<std::uint32_t>(bits()))
                                                 : noise(extents, low, high);
    }

    /// Any border but `valid`, unless that is allowed.
    Edge edge(bool may_be_valid = false) { return all_edges[bits() % (may_be_valid ? 6 : 5)]; }

    wf::Rounding rounding() {
        using enum wf::Rounding;
        return pick({half_even, half_up, half_away, toward_zero});
    }

    Placement placement(const Dims& extents) {
        Placement result = is_tidy() ? dense_placement(extents) : random_placement(*this, extents);
        note(result.describe());
        return result;
    }

    template <class T, class B>
    Buffer<T, B> buffer(const Array& flat) {
        const bool is_at_end = one_in(2);
        return {flat, is_at_end, one_in(2)};
    }

    /// The values under random strides. Now and then one axis is broadcast, which makes its slices equal.
    template <class T, class B>
    Operand<T, B> operand(const Array& values) {
        Dims stored = values.shape;
        const std::size_t repeated = is_tidy() || stored.empty() || !one_in(6) ? stored.size() : bits() % stored.size();
        if (repeated < stored.size())
            stored[repeated] = 1;
        Placement place = placement(stored);
        Array flat = constant({place.end}, filler<T>);
        place.write(flat, values);
        place.shape = values.shape;
        if (repeated < stored.size()) {
            place.strides[repeated] = 0;
            note("  broadcast to " + to_text(place.shape));
        }
        return {buffer<T, B>(flat).view(place), place.read(flat)};
    }

    template <class T, class B>
    Operand<T, B> operand(const Dims& extents, std::int64_t low, std::int64_t high) {
        return operand<T, B>(numbers<T>(extents, low, high));
    }

    /// Assigns an expression to a view with random strides, around which every element must survive.
    template <wf::Expression E>
    Array result(const E& expression) {
        using T = wf::value_type_t<E>;
        const Dims extents(expression.shape().begin(), expression.shape().end());
        if (std::count(extents.begin(), extents.end(), 0) != 0)
            return constant(extents, 0);
        const Placement place = placement(extents);
        const Array before = constant({place.end}, 1);
        const Buffer<T, wf::backend_t<E>> memory = buffer<T, wf::backend_t<E>>(before);
        memory.view(place).assign(expression);
        Array after = memory.contents();
        const Array values = place.read(after);
        place.write(after, constant({}, 1));
        check("the memory around a target", after, before);
        return values;
    }

    void check(const char* operation, const Array& actual, const Array& expected) const {
        INFO(operation << ", after" << log_);
        CHECK_ELEMENTS(actual, expected);
    }

    /// Each finite element may be as far from the expected one as its own bound allows.
    void check_within(const char* operation, Array actual, const Array& expected, const Array& bounds) {
        if (is_large_ || std::ranges::any_of(bounds.values, [](Real bound) { return bound > 0; }))
            approximations_.push_back(actual);
        for (std::size_t i = 0; actual.shape == expected.shape && i < actual.values.size(); ++i) {
            const Real wanted = expected.values[i];
            if (std::isfinite(wanted) && std::abs(actual.values[i] - wanted) <= bounds.values[i])
                actual.values[i] = wanted;
        }
        check(operation, actual, expected);
    }

    void check(const char* operation, Array actual, const Array& expected, const Tolerance& tolerance) {
        const auto bound = [&](Real wanted) {
            return std::max(tolerance.absolute, tolerance.relative * std::abs(wanted));
        };
        check_within(operation, std::move(actual), expected, transform(expected, bound));
    }

    template <wf::Expression E>
    void check(const char* operation, const E& actual, const Array& expected) {
        check(operation, result(actual), expected);
    }

    template <wf::Expression E>
    void check(const char* operation, const E& actual, const Array& expected, const Tolerance& tolerance) {
        check(operation, result(actual), expected, tolerance);
    }

    /// For results that the reference only approximates, and that are the same on every backend. The CPU comes first.
    void check_as_on_cpu(const char* operation, const Array& actual) {
        if (next_result_ == cpu_results_.size())
            cpu_results_.push_back(actual);
        else
            check(operation, actual, cpu_results_[next_result_]);
        ++next_result_;
    }

    /// The results whose bits the reference left open: those within a bound, and in a large round also those whose
    /// zeros may have either sign.
    [[nodiscard]] const std::vector<Array>& approximations() const { return approximations_; }

    /// Adds a line to what a failure prints.
    void note(const std::string& line) { log_.append("\n  ").append(line); }

private:
    /// What lies between the elements of an operand, and would spoil a result if it were used.
    template <class T>
    static constexpr Real filler = std::is_integral_v<T> ? 99 : std::numeric_limits<Real>::quiet_NaN();

    std::int64_t aligned(std::int64_t length) {
        if (!is_tidy() || length <= 4 || one_in(3))
            return length;
        const std::int64_t unit = length < 16 ? 4 : 16;
        return (length + unit - 1) / unit * unit;
    }

    std::uint32_t seed_;
    bool is_large_;
    bool is_inexact_ = false;
    std::string log_;
    std::vector<Array> approximations_;
    std::vector<Array> cpu_results_;
    std::size_t next_result_ = 0;
};

} // namespace test
