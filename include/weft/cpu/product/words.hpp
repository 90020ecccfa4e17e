#pragma once

// The operands of a GEMM as words, which are what one lane multiplies. A wide element is its own word; bytes are
// grouped along K, as `simd::ByteWords` takes them.

#include <weft/core/config.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/engine.hpp>
#include <weft/cpu/product/byte_lines.hpp>
#include <weft/cpu/product/driver.hpp>
#include <weft/cpu/simd/multiply_add.hpp>
#include <weft/expr/assign.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/expr/product/product.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

enum class Side : std::uint8_t { left, right };

/// Reads a byte of either kind as one from 0 to 255, and subtracts `shift` in the wrapping type `T`.
template <class T>
struct ShiftByte {
    template <class A, class F, class S>
    WEFT_INLINE auto operator()(const A& byte, const F& sign_bit, const S& shift) const {
        return primitive<Op::subtract, T>(primitive<Op::bit_xor, std::uint8_t>(byte, sign_bit), shift);
    }
};

/// The bytes of a source less `subtracted`, as elements of the unsigned type `T`.
template <class T>
void store_shifted_bytes(const Source& target, const Source& bytes, std::int32_t subtracted) {
    const std::uint8_t sign_bit = bytes.type == DType::i8 ? 128 : 0;
    const Leaf<std::uint8_t, Cpu, false> input({}, bytes.shape(), Source{bytes.origin, bytes.layout, DType::u8});
    store<T, Cpu>(target, make_map<ShiftByte<T>>("product", input, sign_bit, static_cast<T>(subtracted + sign_bit)));
}

/// How the operands of a product become words.
template <class Factor>
class WordForm {
public:
    using Words = simd::PlainWords<Factor>;

    WordForm(const Source& /*left*/, const Source& /*right*/, std::array<std::int32_t, 2> /*zero_points*/) {}

    static Index words(Index k_size) { return k_size; }
    [[nodiscard]] static ZeroWords zeros(Index /*words*/) { return {}; }
    /// K is the last axis.
    [[nodiscard]] static Source convert(Side /*side*/, const Source& source) { return source; }
    /// The right operand, for the packer alone.
    [[nodiscard]] static Source convert_for_packing(const Source& source) { return source; }
};

template <>
class WordForm<std::uint8_t> {
public:
    using Words = simd::ByteWords;

    WordForm(const Source& left, const Source& right, std::array<std::int32_t, 2> zero_points) {
        for (std::size_t side = 0; side < 2; ++side) {
            const bool is_signed = (side == 0 ? left : right).type == DType::i8;
            const bool becomes_signed = side == 1 || std::is_signed_v<Words::Left>;
            shifts_[side] = per_word == 2 ? zero_points[side] : 128 * (int{becomes_signed} - int{is_signed});
            remaining_[side] = zero_points[side] - shifts_[side];
        }
    }

    static Index words(Index k_size) { return divide_up(k_size, per_word); }

    /// For a left operand of this type that is converted as it is read.
    [[nodiscard]] ByteShift left_shift(DType type) const { return {type, shifts_[0]}; }

    [[nodiscard]] ZeroWords zeros(Index words) const {
        const auto word = [](std::int32_t byte) {
            return static_cast<std::int32_t>(static_cast<std::uint8_t>(byte) * 0x01010101U);
        };
        return {word(remaining_[0]), word(remaining_[1]),
                static_cast<std::uint32_t>(words * per_word * remaining_[0] * remaining_[1])};
    }

    template <class Narrow = std::make_unsigned_t<Words::Left>>
    [[nodiscard]] WEFT_PLANNING Source convert(Side side, const Source& bytes) const {
        const std::size_t number = static_cast<std::size_t>(side);
        const std::size_t last = bytes.shape().size() - 1;
        Shape shape = bytes.shape();
        Shape distinct = shape; // what is broadcast is converted once
        Shape strides = bytes.layout.strides();
        bool is_ready = per_word == 4 && shifts_[number] == 0 && strides[last] == 1 && shape[last] % 4 == 0 &&
                        bytes.layout.offset() % 4 == 0;
        bool can_overlap = strides[last] == 1 && shape[last] % per_word == 0;
        Index reach = shape[last];
        for (std::size_t axis = 0; axis < last; ++axis) {
            can_overlap = can_overlap && strides[axis] >= 0 && strides[axis] % per_word == 0;
            reach += (shape[axis] - 1) * strides[axis];
            distinct[axis] = strides[axis] == 0 ? 1 : shape[axis];
            is_ready = is_ready && strides[axis] % 4 == 0;
            strides[axis] /= per_word;
        }
        shape[last] = words(shape[last]);
        if (is_ready)
            return {bytes.origin, {shape, strides, bytes.layout.offset() / 4}, DType::i32};
        // Rows that overlap, as those of a sliding window do, are converted once.
        if (can_overlap && 0 < reach && reach < element_count(distinct) && reach <= bytes.storage().gapless_run) {
            const Source all = convert<Narrow>(side, {bytes.origin, {{reach}, {1}, bytes.layout.offset()}, bytes.type});
            return {all.origin, {shape, strides, all.layout.offset()}, DType::i32};
        }

        Shape padded = distinct;
        padded[last] = shape[last] * per_word;
        const Source memory = allocate<Cpu>("product", dtype_of<Narrow>, padded);
        if (padded != distinct)
            std::memset(memory.host_address(), remaining_[number],
                        static_cast<std::size_t>(element_count(padded)) * sizeof(Narrow));
        store_shifted_bytes<Narrow>(
            {memory.origin, {distinct, memory.layout.strides(), 0}, memory.type},
            {bytes.origin, {distinct, bytes.layout.strides(), bytes.layout.offset()}, bytes.type}, shifts_[number]);
        distinct[last] = shape[last];
        return {memory.origin, Layout(distinct).broadcast(shape), DType::i32};
    }

    /// If the columns are contiguous, so are their words: a few rows are interleaved, and nothing is transposed.
    /// Bytes that need no shift are returned as they are, for the packer to interleave.
    template <class Narrow = std::make_unsigned_t<Words::Left>>
    [[nodiscard]] WEFT_PLANNING Source convert_for_packing(const Source& bytes) const {
        const Shape& shape = bytes.shape();
        const Shape& strides = bytes.layout.strides();
        if (shape.size() != 2 || strides[0] != 1 || shape[1] % per_word != 0)
            return convert(Side::right, bytes);
        if (per_word == 4 && shifts_[1] == 0 && multiplier<Words>.panel_columns() >= Index{simd::split_bytes})
            return bytes;
        const Source memory = allocate<Cpu>("product", dtype_of<Narrow>, {words(shape[1]), shape[0], per_word});
        store_shifted_bytes<Narrow>(
            memory,
            {bytes.origin, {memory.shape(), {per_word * strides[1], 1, strides[1]}, bytes.layout.offset()}, bytes.type},
            shifts_[1]);
        return {memory.origin, {{shape[0], words(shape[1])}, {1, shape[0]}, 0}, DType::i32};
    }

private:
    static constexpr Index per_word = ByteShift::per_word;

    std::array<std::int32_t, 2> shifts_{};    // subtracted as the words are made
    std::array<std::int32_t, 2> remaining_{}; // of the zero points. The last word of a run is filled with it.
};

/// What `explain` says of a way to run a product.
inline PassReport product_report(const char* method, int threads, Index scratch_bytes) {
    return {text(method, ", ", simd::instruction_set, ", ", threads, threads == 1 ? " thread" : " threads"),
            threads * scratch_bytes};
}

/// A plan that is kept. What its choice would run without a plan runs so here too, for the sake of the same bits.
template <class Choice, class Plan>
struct KeptProduct {
    const Pass* pass;
    Plan plan;

    explicit KeptProduct(const Pass& own) : pass(&own), plan(own) {}

    static void run(const void* erased) {
        const KeptProduct& self = *static_cast<const KeptProduct*>(erased);
        if (!Choice::run_unplanned(*self.pass))
            self.plan.run();
    }
};

template <class Choice>
consteval decltype(Evaluator::prepare_bands) band_preparer() {
    if constexpr (!saves_memory && requires { &Choice::prepare_bands; })
        return &Choice::prepare_bands;
    else
        return nullptr;
}

/// The evaluator of a choice among plans. `Choice::run_unplanned(pass)` returns whether it has run the pass.
/// `Choice::with_plan(pass, use)` calls `use` with a null pointer to the class that suits the pass. That class plans
/// the pass as it is constructed, and has `run` and `report`. It takes the addresses of its sources only as it runs.
template <class Choice, decltype(Evaluator::run_small) RunSmall = nullptr>
inline constexpr Evaluator evaluator_of{
    [](const Pass& pass) {
        if (!Choice::run_unplanned(pass))
            Choice::with_plan(pass, [&]<class Plan>(Plan*) { Plan(pass).run(); });
    },
    [](const Pass& pass) { return Choice::with_plan(pass, [&]<class Plan>(Plan*) { return Plan(pass).report(); }); },
    [](const Pass& pass) {
        return Choice::with_plan(pass, [&]<class Plan>(Plan*) {
            return PreparedPass{make_recycled<const KeptProduct<Choice, Plan>>(pass), &KeptProduct<Choice, Plan>::run};
        });
    },
    nullptr,
    RunSmall,
    band_preparer<Choice>()};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
