#pragma once

// Solves a batch of small systems across the lanes, one system in each, by elimination with partial pivoting.

#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/simd/arithmetic.hpp>
#include <weft/cpu/simd/masked.hpp>
#include <weft/cpu/simd/square.hpp>
#include <weft/linalg/stack.hpp>

#include <array>
#include <cstddef>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The arithmetic is in `Real`, and the operands and solutions are stored as `T`.
template <class Real, class T>
class SmallSystems {
    using Matrices = Stack<Real, T>;

public:
    /// How many systems one call of `solve` takes at most.
    static constexpr Index block = 64;

    /// Whether there are enough small matrices, each with its own right sides or all with the same.
    static bool suit(const Matrices& a, const Matrices& b, const Matrices& x) {
        return !x.is_empty() && a.rows() <= largest && b.columns() <= largest && x.count() >= 4 &&
               a.count() == x.count() && (b.count() == x.count() || b.count() == 1);
    }

    SmallSystems(const Matrices& a, const Matrices& b)
        : a_(&a), b_(&b), size_(a.rows()), sides_(b.columns()),
          planes_(static_cast<std::size_t>(size_ * (size_ + 2 * sides_) * block) * sizeof(T)) {}

    /// Writes the solutions of the next items. Returns whether all those systems are regular.
    bool solve(Interval items, Matrices& x) {
        T* const matrix = reinterpret_cast<T*>(planes_.data());
        T* const right = matrix + size_ * size_ * block;
        T* const solved = right + size_ * sides_ * block;
        gather(matrix, *a_, items);
        if (items.begin == 0 || b_->count() != 1)
            gather(right, *b_, items);
        const bool are_regular = size_ == 2   ? solve_planes<2>(matrix, right, solved, items.size())
                                 : size_ == 3 ? solve_planes<3>(matrix, right, solved, items.size())
                                 : size_ == 4 ? solve_planes<4>(matrix, right, solved, items.size())
                                              : solve_planes<0>(matrix, right, solved, items.size());
        const Index elements = size_ * sides_;
        T* const to = x.data() + items.begin * elements;
        if (fills_squares(elements, items))
            transpose_squares<true>(solved, to, elements, simd::lane_indices<simd::Vector<T>>());
        else
            cpu::copy_plane<sizeof(T)>(reinterpret_cast<std::byte*>(to), reinterpret_cast<const std::byte*>(solved),
                                       {elements, 1, block}, {items.size(), elements, 1});
        return are_regular;
    }

    /// Whether one of the last systems, counted from their first, is finite and far from singular. The solutions of the
    /// others mean nothing.
    [[nodiscard]] bool is_regular(Index system) const {
        return conditions_[static_cast<std::size_t>(system / lanes)][system % lanes] < worst_condition;
    }

private:
    using V = simd::Vector<Real>;
    static constexpr Index lanes = simd::lane_count<V>;
    using Stored = simd::Vector<T, lanes * sizeof(T)>;
    static constexpr Index largest = 8;
    static constexpr Real worst_condition = 1e8;

    /// Whether each matrix fills most of a register, and masks can move it.
    static bool fills_squares(Index elements, Interval items) {
        constexpr Index side = simd::lane_count<simd::Vector<T>>;
        return simd::has_lane_masks && items.size() == block && 2 * elements > side && elements <= side;
    }

    /// Moves a block of matrices into their planes, or out of them.
    template <bool Stores, class Element, std::size_t... I>
    [[gnu::flatten, gnu::noinline]] static void transpose_squares(T* planes, Element* matrices, Index elements,
                                                                  std::index_sequence<I...> all) {
        using Row = simd::Vector<T>;
        for (Index first = 0; simd::has_lane_masks && first < block; first += Index{sizeof...(I)}) {
            const auto plane = [&](Index i) { return reinterpret_cast<std::byte*>(planes + i * block + first); };
            const auto matrix = [&](Index i) { return matrices + (first + i) * elements; };
            if constexpr (Stores) {
                const std::array rows =
                    simd::transposed(std::array{(Index{I} < elements ? simd::load<Row>(plane(I)) : Row{})...}, all);
                (simd::store_first(matrix(I), rows[I], elements), ...);
            } else {
                const std::array rows = simd::transposed(std::array{simd::load_first(matrix(I), elements)...}, all);
                ((Index{I} < elements ? simd::store(plane(I), rows[I]) : void()), ...);
            }
        }
    }

    /// The lanes beyond the items repeat the first one.
    static void gather(T* planes, const Matrices& stack, Interval items) {
        const Index elements = stack.rows() * stack.columns();
        const Index pitch = stack.count() == 1 ? 0 : elements;
        if (pitch != 0 && fills_squares(elements, items))
            return transpose_squares<false>(planes, stack.data() + items.begin * pitch, elements,
                                            simd::lane_indices<simd::Vector<T>>());
        std::byte* const to = reinterpret_cast<std::byte*>(planes);
        const std::byte* const from = reinterpret_cast<const std::byte*>(stack.data() + items.begin * pitch);
        if (items.size() < block)
            cpu::copy_plane<sizeof(T)>(to, from, {elements, block, 1}, {block, 1, 0});
        cpu::copy_plane<sizeof(T)>(to, from, {elements, block, 1}, {items.size(), 1, pitch});
    }

    /// GCC would convert a whole vector in halves.
    template <std::size_t... I>
    WEFT_INLINE static V widened(Stored v, std::index_sequence<I...> /*lanes*/) {
        return V{v[I]...};
    }

    WEFT_INLINE static V load(const T* planes, Index plane) {
        return widened(simd::load<Stored>(reinterpret_cast<const std::byte*>(planes + plane * block)),
                       simd::lane_indices<V>());
    }

    /// The factors of one register of systems. Those of a fixed `Size` stay in registers, and 0 stands for any.
    template <Index Size>
    class Factors {
    public:
        WEFT_INLINE void compute(const T* matrix, Index size) {
            size_ = Size != 0 ? Size : size;
            entries_ = reciprocals_ = V{};
            from(0, [&](Index row) {
                from(0, [&](Index column) { at(row, column) = load(matrix, row * size_ + column); });
            });
            from(0, [&](Index pivot) { eliminate(pivot); });
        }

        /// An estimate of the condition number. Sums of magnitudes, unlike their extremes, keep a NaN.
        [[nodiscard]] WEFT_INLINE V condition() const { return entries_ * reciprocals_; }

        /// `pitch` is in planes.
        WEFT_INLINE void solve(const T* right, T* solved, Index pitch) {
            std::array<V, most> room;
            V* const x = room.data();
            from(0, [&](Index row) { x[row] = load(right, row * pitch); });
            from(0, [&](Index pivot) {
                from(pivot + 1, [&](Index row) { exchange(excess(row, pivot), x[pivot], x[row]); });
                from(pivot + 1, [&](Index row) { x[row] -= at(row, pivot) * x[pivot]; });
            });
            from(0, [&](Index step) {
                const Index row = (Size != 0 ? Size : size_) - 1 - step;
                from(row + 1, [&](Index column) { x[row] -= at(row, column) * x[column]; });
                x[row] *= at(row, row);
                simd::store(reinterpret_cast<std::byte*>(solved + row * pitch * block),
                            __builtin_convertvector(x[row], Stored));
            });
        }

    private:
        static constexpr Index most = Size != 0 ? Size : largest;

        template <class F>
        WEFT_INLINE void from(Index first, const F& step) const {
            if constexpr (Size != 0) {
#pragma GCC unroll 4
                for (Index i = 0; i < Size; ++i) {
                    if (i >= first)
                        step(i);
                }
            } else {
                for (Index i = first; i < size_; ++i)
                    step(i);
            }
        }

        WEFT_INLINE V& at(Index row, Index column) { return both_.data()[row * most + column]; }
        /// It is positive where a row changed places with that of the pivot.
        WEFT_INLINE V& excess(Index row, Index pivot) { return excesses_.data()[row * most + pivot]; }

        WEFT_INLINE static void exchange(V excess, V& upper, V& lower) {
            const V first = upper;
            upper = excess > 0 ? lower : first;
            lower = excess > 0 ? first : lower;
        }

        /// Leaves the reciprocal of the pivot in its place.
        WEFT_INLINE void eliminate(Index pivot) {
            from(pivot + 1, [&](Index row) {
                excess(row, pivot) = simd::apply<Op::abs>(at(row, pivot)) - simd::apply<Op::abs>(at(pivot, pivot));
                from(pivot, [&](Index column) { exchange(excess(row, pivot), at(pivot, column), at(row, column)); });
            });
            from(pivot, [&](Index column) { entries_ += simd::apply<Op::abs>(at(pivot, column)); });
            at(pivot, pivot) = simd::divide_lanes(simd::splat(Real{1}), at(pivot, pivot));
            reciprocals_ += simd::apply<Op::abs>(at(pivot, pivot));
            from(pivot + 1, [&](Index row) {
                at(row, pivot) *= at(pivot, pivot);
                from(pivot + 1, [&](Index column) { at(row, column) -= at(row, pivot) * at(pivot, column); });
            });
        }

        Index size_;
        std::array<V, most * most> both_;
        std::array<V, most * most> excesses_;
        V entries_;
        V reciprocals_;
    };

    template <Index Size>
    [[gnu::flatten, gnu::noinline]] bool solve_planes(const T* matrix, const T* right, T* solved, Index count) {
        const Index sides = sides_;
        V doubts{};
        // Factoring is a chain of divisions, so a few registers take each step together.
        constexpr Index together = Size != 0 ? 4 : 1;
        for (Index first = 0; first < count; first += together * lanes) {
            std::array<Factors<Size>, together> room;
            for (Index i = 0; i < together; ++i) {
                room.data()[i].compute(matrix + first + i * lanes, size_);
            }
            for (Index i = 0, at = first; i < together; ++i, at += lanes) {
                Factors<Size>& factors = room.data()[i];
                for (Index side = 0; side < sides; ++side)
                    factors.solve(right + side * block + at, solved + side * block + at, sides);
                doubts = factors.condition() < worst_condition ? doubts : simd::splat(Real{1});
                conditions_[static_cast<std::size_t>(at / lanes)] = factors.condition();
            }
        }
        return !simd::any_set(doubts > 0);
    }

    const Matrices* a_;
    const Matrices* b_;
    Index size_;
    Index sides_;
    HostBuffer planes_;
    std::array<V, block / lanes> conditions_{};
};

} // namespace WEFT_ABI
} // namespace weft::detail
