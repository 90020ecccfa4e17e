#pragma once

// Solves a batch of small systems across the lanes, one system in each, by elimination with partial pivoting.

#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/simd/arithmetic.hpp>
#include <weft/linalg/stack.hpp>

#include <array>
#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class Real>
class SmallSystems {
public:
    /// How many systems one call of `solve` takes at most.
    static constexpr Index block = 4 * Index{simd::lane_count<simd::Vector<Real>>};

    /// Whether there are enough small matrices, each with its own right sides or all with the same.
    static bool suit(const Stack<Real>& a, const Stack<Real>& b, const Stack<Real>& x) {
        return !x.is_empty() && a.rows() <= largest && b.columns() <= largest && x.count() >= 4 &&
               a.count() == x.count() && (b.count() == x.count() || b.count() == 1);
    }

    SmallSystems(const Stack<Real>& a, const Stack<Real>& b)
        : a_(&a), b_(&b), size_(a.rows()), sides_(b.columns()),
          planes_(static_cast<std::size_t>(size_ * (size_ + sides_)) * sizeof(Plane)) {}

    /// Writes the solutions of some items.
    void solve(Interval items, Stack<Real>& x) {
        Plane* const matrix = reinterpret_cast<Plane*>(planes_.data());
        Plane* const right = matrix + size_ * size_;
        gather(matrix, *a_, items);
        gather(right, *b_, items);
        eliminate(matrix, right);
        substitute(matrix, right);
        cpu::copy_plane<sizeof(Real)>(reinterpret_cast<std::byte*>(x.data() + items.begin * size_ * sides_),
                                      reinterpret_cast<const std::byte*>(right), {size_ * sides_, 1, block},
                                      {items.size(), size_ * sides_, 1});
    }

    /// Whether one of the last systems, counted from their first, is finite and far from singular. The solutions of the
    /// others mean nothing.
    [[nodiscard]] bool is_regular(Index system) const {
        return margins_[static_cast<std::size_t>(system / lanes)][system % lanes] > 0;
    }

private:
    using V = simd::Vector<Real>;
    /// One element of each system. Its registers are independent, which hides the latency of a division.
    using Plane = std::array<V, 4>;
    static constexpr Index lanes = simd::lane_count<V>;
    static constexpr Index largest = 8;

    template <class F>
    WEFT_INLINE static void each(const F& step) {
        step(0U);
        step(1U);
        step(2U);
        step(3U);
    }

    /// The lanes beyond the items repeat the first one.
    static void gather(Plane* planes, const Stack<Real>& stack, Interval items) {
        const Index elements = stack.rows() * stack.columns();
        const Index pitch = stack.count() == 1 ? 0 : elements;
        std::byte* const to = reinterpret_cast<std::byte*>(planes);
        const std::byte* const from = reinterpret_cast<const std::byte*>(stack.data() + items.begin * pitch);
        if (items.size() < block)
            cpu::copy_plane<sizeof(Real)>(to, from, {elements, block, 1}, {block, 1, 0});
        cpu::copy_plane<sizeof(Real)>(to, from, {elements, block, 1}, {items.size(), 1, pitch});
    }

    [[gnu::flatten]] void eliminate(Plane* matrix, Plane* right) const {
        const Index size = size_;
        const Index sides = sides_;
        for (Index pivot = 0; pivot < size; ++pivot) {
            const auto with_row = [&](Index row, Index first, const auto& step) {
                for (Index column = first; column < size + sides; ++column) {
                    Plane& upper = column < size ? matrix[pivot * size + column] : right[pivot * sides + column - size];
                    Plane& lower = column < size ? matrix[row * size + column] : right[row * sides + column - size];
                    each([&](unsigned i) { step(upper[i], lower[i], i); });
                }
            };
            const Plane& diagonal = matrix[pivot * size + pivot];
            Plane factors;
            for (Index row = pivot + 1; row < size; ++row) {
                each([&](unsigned i) {
                    factors[i] =
                        simd::apply<Op::abs>(matrix[row * size + pivot][i]) - simd::apply<Op::abs>(diagonal[i]);
                });
                with_row(row, pivot, [&](V& upper, V& lower, unsigned i) {
                    const V first = upper;
                    upper = factors[i] > 0 ? lower : first;
                    lower = factors[i] > 0 ? first : lower;
                });
            }
            for (Index row = pivot + 1; row < size; ++row) {
                each([&](unsigned i) { factors[i] = simd::divide_lanes(matrix[row * size + pivot][i], diagonal[i]); });
                with_row(row, pivot + 1, [&](const V& upper, V& lower, unsigned i) { lower -= factors[i] * upper; });
            }
        }
    }

    [[gnu::flatten]] void substitute(const Plane* matrix, Plane* right) {
        const Index size = size_;
        const Index sides = sides_;
        // Sums of magnitudes, unlike their extremes, keep a NaN.
        Plane entries{};
        Plane reciprocals{};
        for (Index row = size; row-- > 0;) {
            const Plane* const upper = matrix + row * size;
            Plane reciprocal;
            each([&](unsigned i) {
                reciprocal[i] = simd::divide_lanes(simd::splat(Real{1}), upper[row][i]);
                reciprocals[i] += simd::apply<Op::abs>(reciprocal[i]);
            });
            for (Index column = row; column < size; ++column)
                each([&](unsigned i) { entries[i] += simd::apply<Op::abs>(upper[column][i]); });
            for (Index side = 0; side < sides; ++side) {
                Plane rest = right[row * sides + side];
                for (Index column = row + 1; column < size; ++column)
                    each([&](unsigned i) { rest[i] -= upper[column][i] * right[column * sides + side][i]; });
                each([&](unsigned i) { right[row * sides + side][i] = rest[i] * reciprocal[i]; });
            }
        }
        each([&](unsigned i) { margins_[i] = Real(1e8) - entries[i] * reciprocals[i]; });
    }

    const Stack<Real>* a_;
    const Stack<Real>* b_;
    Index size_;
    Index sides_;
    HostBuffer planes_;
    Plane margins_{};
};

} // namespace WEFT_ABI
} // namespace weft::detail
