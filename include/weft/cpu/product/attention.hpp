#pragma once

// Attention that never stores the scores. A task takes some hundred queries through the keys, a block at a time. For a
// strip of queries, the scores of a block are made, turned into powers and multiplied by the values in the first-level
// cache.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/product/blocks.hpp>
#include <weft/cpu/product/driver.hpp>
#include <weft/cpu/product/micro_kernel.hpp>
#include <weft/cpu/product/packer.hpp>
#include <weft/cpu/product/running_softmax.hpp>
#include <weft/cpu/simd/magnitude_check.hpp>
#include <weft/expr/product/attention.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <span>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

template <class T>
class Attention {
public:
    WEFT_PLANNING Attention(const AttentionRule& rule, std::span<const Source> inputs, const Source& target)
        : rule_(rule), queries_(inputs[0]), keys_(inputs[1]), values_(inputs[2]), mask_(inputs.back()), target_(target),
          use_(inputs.size() == 3                          ? MaskUse::none
               : inputs[3].type == DType::boolean          ? MaskUse::selects
               : rule.style == AttentionRule::Style::hides ? MaskUse::adds_or_hides
                                                           : MaskUse::adds),
          query_pitch_(round_up(queries_.width * size, vector_bytes)),
          value_pitch_(round_up(values_.width * size, vector_bytes)),
          block_(local::min(
              round_up(local::max<Index>(keys_.height, 1), unit),
              local::clamp<Index>((Index{256} << 10U) / (query_pitch_ + value_pitch_) / unit * unit, unit, 512))),
          grid_(matrices(), queries_.height, 384, 1, 10,
                threads_for_steps(static_cast<double>(matrices() * (queries_.height + 4)) *
                                  static_cast<double>(keys_.height) * static_cast<double>(query_pitch_ + value_pitch_) /
                                  vector_bytes)),
          key_panels_(scratch_.reserve(queries_.width * block_ * size)),
          value_panels_(scratch_.reserve(block_ * value_pitch_)), scores_(scratch_.reserve(strip_rows * block_ * size)),
          mask_line_(scratch_.reserve(block_ * size)), partial_(scratch_.reserve(strip_rows * value_pitch_)),
          own_queries_(scratch_.reserve(grid_.most_rows() * query_pitch_)),
          sums_(scratch_.reserve(grid_.most_rows() * value_pitch_)),
          softmaxes_(scratch_.reserve(grid_.most_rows() * Index{sizeof(Softmax)})) {
        rule_.query_offset =
            rule.is_causal ? local::clamp(rule.query_offset, -queries_.height, keys_.height) : keys_.height;
    }

    void run() const {
        grid_.run(scratch_.size(), [&](const TaskGrid::Task& task, std::byte* scratch) { run_task(task, scratch); });
    }

private:
    using Softmax = RunningSoftmax<T>;
    using V = simd::Vector<T>;
    static constexpr const Multiplier& code = multiplier<simd::PlainWords<T>>;
    static constexpr Index size = sizeof(T);
    static constexpr Index lanes = vector_bytes / size;
    static constexpr Index unit = lanes * panel_vectors;

    /// A batch of matrices. Strides are in elements.
    struct Matrices {
        const Source* source;
        Index height = source->shape()[source->shape().size() - 2];
        Index width = source->shape().back();
        Index down = source->layout.strides()[source->shape().size() - 2];
        Index across = source->layout.strides().back();

        explicit Matrices(const Source& all) : source(&all) {}

        [[nodiscard]] std::byte* at(Index matrix, Index row) const {
            return source->host_address() +
                   (batch_offset(source->layout, matrix) + row * down) * static_cast<Index>(size_of(source->type));
        }
    };

    /// Some keys and their values, for the queries of one task.
    struct Block {
        std::byte* scratch;
        Interval keys;
        const std::byte* first_key;
        const std::byte* first_value;
        const std::byte* mask; // at the first key, for query 0
        Panels values{};
        const std::byte* staged_mask = nullptr; // the row that the mask's line holds
    };

    [[nodiscard]] Index matrices() const {
        return element_count(target_.source->shape()) / target_.height / target_.width;
    }

    /// Packing costs about as much as multiplying by ten rows.
    [[nodiscard]] bool packs_keys() const {
        return queries_.height > strip_rows || keys_.across != 1 || keys_.width < lanes;
    }
    [[nodiscard]] bool packs_values() const {
        return queries_.height > 2 * strip_rows || values_.across != 1 || values_.width % lanes != 0;
    }

    /// How many of some keys a query may see.
    [[nodiscard]] Index visible(Index query, Interval keys) const {
        return local::clamp<Index>(query + rule_.query_offset + 1 - keys.begin, 0, keys.size());
    }

    [[gnu::noinline]] void run_task(const TaskGrid::Task& task, std::byte* scratch) const {
        const Index rows = task.rows.size();
        if (queries_.width > 0)
            code.copy_plane(scratch + own_queries_, queries_.at(task.matrix, task.rows.begin),
                            {rows, query_pitch_ / size, queries_.down}, {queries_.width, 1, queries_.across});
        std::memset(scratch + sums_, 0, static_cast<std::size_t>(rows * value_pitch_));
        Softmax* const softmaxes = reinterpret_cast<Softmax*>(scratch + softmaxes_);
        for (Index row = 0; row < rows; ++row)
            new (softmaxes + row) Softmax;
        for (Index first = 0; first < visible(task.rows.end - 1, {0, keys_.height}); first += block_) {
            Block block = prepare_block(task.matrix, {first, local::min(first + block_, keys_.height)}, scratch);
            for (Index row = 0; row < rows; row += strip_rows)
                run_strip(block, {task.rows.begin + row, local::min(task.rows.begin + row + strip_rows, task.rows.end)},
                          row);
        }
        std::byte* to = target_.at(task.matrix, task.rows.begin);
        for (Index row = 0; row < rows; ++row)
            finish(to + row * target_.down * size, scratch + sums_ + row * value_pitch_, softmaxes[row].total);
    }

    [[nodiscard]] Block prepare_block(Index matrix, Interval keys, std::byte* scratch) const {
        Block block{scratch, keys, keys_.width > 0 ? keys_.at(matrix, keys.begin) : nullptr,
                    values_.at(matrix, keys.begin),
                    use_ == MaskUse::none ? nullptr : mask_.at(matrix, 0) + keys.begin * mask_.across * mask_size()};
        if (packs_keys() && keys_.width > 0)
            pack_panels(code, {block.first_key, keys_.down, keys_.width, keys_.across}, {0, keys_.width},
                        {0, keys.size()}, scratch + key_panels_);
        const Index vectors = value_pitch_ / vector_bytes;
        if (packs_values()) {
            pack_panels(code, {block.first_value, values_.across, keys.size(), values_.down}, {0, keys.size()},
                        {0, values_.width}, scratch + value_panels_);
            block.values = Panels::packed(scratch + value_panels_, keys.size(), vectors);
        } else {
            block.values = {block.first_value,   panel_bytes,
                            values_.down * size, block.first_value + (vectors - 1) / panel_vectors * panel_bytes,
                            values_.down * size, vectors};
        }
        return block;
    }

    /// Multiplies `rows` lines, of `k_size` elements each.
    static void multiply(const Plane& lines, Index rows, Index k_size, const Panels& panels, const Plane& to) {
        std::array<const std::byte*, strip_rows> starts{};
        for (Index row = 0; row < strip_rows; ++row)
            starts[static_cast<std::size_t>(row)] = lines.at(local::min(row, rows - 1), 0);
        const RegisterEpilogue epilogue{to};
        Strip strip{starts.data(), Runs::one(k_size), &epilogue, {0, 0, rows}};
        strip.lookahead.address = reinterpret_cast<std::uintptr_t>(to.address);
        multiply_panels(code, strip, panels);
    }

    /// `top` is the place of the first query among those of the task.
    void run_strip(Block& block, Interval queries, Index top) const {
        const Index count = visible(queries.end - 1, block.keys);
        if (count == 0)
            return;
        const Index rows = queries.size();
        const Plane own{block.scratch + own_queries_ + top * query_pitch_, query_pitch_, size};
        const Plane scores{block.scratch + scores_, block_ * size, size};
        const Plane partial{block.scratch + partial_, value_pitch_, size};
        Softmax* const softmaxes = reinterpret_cast<Softmax*>(block.scratch + softmaxes_) + top;
        const Index vectors = divide_up(local::min(round_up(count, unit), block.keys.size()), lanes);
        if (packs_keys())
            multiply(own, rows, keys_.width, Panels::packed(block.scratch + key_panels_, keys_.width, vectors), scores);
        for (Index row = 0; row < rows && !packs_keys(); ++row)
            code.dots(own.at(row, 0), block.first_key, keys_.down * size, count, keys_.width, scores.at(row, 0), false);
        for (Index row = 0; row < rows; ++row)
            find_peak(softmaxes[row], block, queries.begin + row, scores.at(row, 0));
        for (Index row = 0; row < rows; ++row)
            softmaxes[row].take_powers(scores.at(row, 0), visible(queries.begin + row, block.keys), count);
        multiply(scores, rows, count, block.values, partial);
        const bool hides = rule_.style == AttentionRule::Style::hides && (rule_.is_causal || use_ != MaskUse::none);
        for (Index row = 0; row < rows; ++row) {
            if (hides && has_nan(partial.at(row, 0)))
                sum_without_zeros(block.values, scores.at(row, 0), count, partial.at(row, 0));
            accumulate(block.scratch + sums_ + (top + row) * value_pitch_, partial.at(row, 0),
                       softmaxes[row].shrinkage);
        }
    }

    [[nodiscard]] Index mask_size() const { return use_ == MaskUse::selects ? 1 : size; }

    void find_peak(Softmax& softmax, Block& block, Index query, std::byte* scores) const {
        static constexpr std::array uses{
            &Softmax::template find_peak<MaskUse::none>, &Softmax::template find_peak<MaskUse::selects>,
            &Softmax::template find_peak<MaskUse::adds>, &Softmax::template find_peak<MaskUse::adds_or_hides>};
        std::byte* const line = block.scratch + mask_line_;
        if (use_ != MaskUse::none) {
            const std::byte* const from = block.mask + query * mask_.down * mask_size();
            if (std::exchange(block.staged_mask, from) != from)
                (use_ == MaskUse::selects ? &copy_line<1> : &copy_line<size>)(line, from,
                                                                              {block.keys.size(), 1, mask_.across});
        }
        (softmax.*uses[static_cast<std::size_t>(use_)])(scores, visible(query, block.keys), static_cast<T>(rule_.scale),
                                                        line);
    }

    [[nodiscard]] bool has_nan(const std::byte* sums) const {
        simd::MagnitudeCheck<T> check(infinity_v<T>);
        for (Index at = 0; at < value_pitch_; at += vector_bytes)
            check.include(simd::load<V>(sums + at));
        return check.fails();
    }

    /// A power of 0 leaves its value out, even if that is NaN or infinite.
    [[gnu::noinline]] void sum_without_zeros(const Panels& values, const std::byte* powers, Index count,
                                             std::byte* sums) const {
        for (Index vector = 0; vector < values.vectors; ++vector) {
            const Index panel = vector / panel_vectors;
            const bool is_last = panel == (values.vectors - 1) / panel_vectors;
            const std::byte* const first =
                (is_last ? values.last : values.first + panel * values.pitch) + vector % panel_vectors * vector_bytes;
            V sum{};
            for (Index key = 0; key < count; ++key) {
                if (const T power = simd::load<T>(powers + key * size); power != 0)
                    sum = simd::PlainWords<T>::multiply_add(
                        simd::splat(power), simd::load<V>(first + key * (is_last ? values.last_step : values.step)),
                        sum);
            }
            simd::store(sums + vector * vector_bytes, sum);
        }
    }

    void accumulate(std::byte* sums, const std::byte* partial, T shrinkage) const {
        for (Index at = 0; at < value_pitch_; at += vector_bytes) {
            const V earlier = shrinkage == 0 ? V{} : simd::load<V>(sums + at);
            simd::store(sums + at, simd::PlainWords<T>::multiply_add(earlier, simd::splat(shrinkage),
                                                                     simd::load<V>(partial + at)));
        }
    }

    void finish(std::byte* to, std::byte* sums, T total) const {
        const bool is_blank =
            keys_.height == 0 || (rule_.style == AttentionRule::Style::hides
                                      ? total == 0
                                      : rule_.style == AttentionRule::Style::drops_nan && !(total > 0));
        for (Index at = 0; at < value_pitch_; at += vector_bytes)
            simd::store(sums + at, is_blank ? V{} : simd::load<V>(sums + at) * (1 / total));
        std::memcpy(to, sums, static_cast<std::size_t>(values_.width * size));
    }

    AttentionRule rule_;
    Matrices queries_;
    Matrices keys_;
    Matrices values_;
    Matrices mask_; // any matrices, if there is none
    Matrices target_;
    MaskUse use_;
    Index query_pitch_;
    Index value_pitch_;
    Index block_; // the most keys in one. The order of the sums follows from it, so it never depends on the threads.
    TaskGrid grid_;
    ScratchPlan scratch_;
    Index key_panels_;
    Index value_panels_;
    Index scores_;
    Index mask_line_;
    Index partial_;
    Index own_queries_;
    Index sums_;
    Index softmaxes_;
};

} // namespace cpu

template <class T>
struct FusedAttention<Cpu, T> {
    static void run(const AttentionRule& rule, std::span<const Source> inputs, const Source& target) {
        cpu::Attention<T>(rule, inputs, target).run();
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
