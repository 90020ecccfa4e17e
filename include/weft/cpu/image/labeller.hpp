#pragma once

// Connected components on the CPU, by union-find over the runs of set pixels in each row.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/cpu/simd/compress.hpp>
#include <weft/cpu/simd/vector.hpp>
#include <weft/expr/image/regions.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::detail {
inline namespace WEFT_ABI {

template <std::same_as<Cpu> B>
struct Labeller<B> {
    static RegionTables label(const Source& mask, bool diagonals, const Source& labels) {
        const Runs runs(mask.host_address(), labels.shape()[1] == 0 ? 0 : labels.shape()[0], labels.shape()[1]);
        const RegionTables tables = RegionTables::for_labels<B>(runs.number(diagonals ? 1 : 0));
        runs.measure(tables);
        runs.paint(reinterpret_cast<std::int32_t*>(labels.host_address()));
        return tables;
    }

private:
    using Word = std::uint64_t;

    class Runs {
    public:
        Runs(const std::byte* mask, Index height, Index width)
            : height_(height), width_(width), words_(width / 64 + 1),
              row_memory_(static_cast<std::size_t>(height * (words_ + 1) + 1) * sizeof(Word)),
              changes_(reinterpret_cast<Word*>(row_memory_.data())),
              firsts_(reinterpret_cast<Index*>(changes_ + height * words_)), count_(find_changes(mask)),
              run_memory_(static_cast<std::size_t>(3 * count_ + 1) * sizeof(std::int32_t)),
              ends_(reinterpret_cast<std::int32_t*>(run_memory_.data())), parents_(ends_ + 2 * count_) {
            for_each_row([&](Index row) {
                std::int32_t* next = ends_ + 2 * firsts_[row];
                for (Index word = 0; word < words_; ++word) {
                    for (Word bits = changes_[row * words_ + word]; bits != 0; bits &= bits - 1)
                        *next++ = static_cast<std::int32_t>(64 * word + __builtin_ctzll(bits));
                }
            });
        }

        /// Replaces each run's parent by its label, and returns the number of labels. Runs in adjacent rows touch if
        /// the gap between them is less than `reach`.
        [[nodiscard]] Index number(int reach) const {
            for (Index run = 0; run < count_; ++run)
                parents_[run] = static_cast<std::int32_t>(run);
            for (Index row = 1; row < height_; ++row) {
                Index above = firsts_[row - 1];
                Index run = firsts_[row];
                while (above < firsts_[row] && run < firsts_[row + 1]) {
                    if (begin(run) < end(above) + reach && begin(above) < end(run) + reach)
                        join(above, run);
                    const bool above_ends_first = end(above) < end(run);
                    above += above_ends_first ? 1 : 0;
                    run += above_ends_first ? 0 : 1;
                }
            }
            // A parent comes before its child, so it has its label already.
            std::int32_t labels = 1;
            for (Index run = 0; run < count_; ++run)
                parents_[run] = parents_[run] == run ? labels++ : parents_[parents_[run]];
            return labels;
        }

        void measure(const RegionTables& tables) const {
            const Index labels = tables.areas.shape()[0];
            std::int32_t* const areas = reinterpret_cast<std::int32_t*>(tables.areas.host_address());
            Box* const boxes = reinterpret_cast<Box*>(tables.boxes.host_address());
            Index* const sums = reinterpret_cast<Index*>(tables.sums.host_address());
            for (Index label = 0; label < labels; ++label) {
                areas[label] = 0;
                boxes[label] = {max_v<std::int32_t>, max_v<std::int32_t>, 0, 0};
                sums[2 * label] = sums[2 * label + 1] = 0;
            }
            const std::int32_t width = static_cast<std::int32_t>(width_);
            for (std::int32_t row = 0; row < height_; ++row) {
                const Index first = firsts_[row];
                const Index last = firsts_[row + 1] - 1;
                for (Index run = first; run <= last; ++run) {
                    const Index label = parents_[run];
                    const std::int32_t length = end(run) - begin(run);
                    areas[label] += length;
                    boxes[label].include(row, begin(run), end(run));
                    sums[2 * label] += (Index{begin(run)} + end(run) - 1) * length / 2;
                    sums[2 * label + 1] += Index{row} * length;
                }
                const std::int32_t left = first <= last && begin(first) == 0 ? end(first) : 0;
                if (left < width)
                    boxes[0].include(row, left, first <= last && end(last) == width ? begin(last) : width);
            }
            // The background is what the regions leave.
            areas[0] = static_cast<std::int32_t>(height_ * width_);
            sums[0] = height_ * width_ * (width_ - 1) / 2;
            sums[1] = height_ * width_ * (height_ - 1) / 2;
            for (Index label = labels; label-- > 0;) {
                const Box box = boxes[label];
                boxes[label] =
                    areas[label] == 0 ? Box{} : Box{box.left, box.top, box.right - box.left, box.bottom - box.top};
                if (label != 0) {
                    areas[0] -= areas[label];
                    sums[0] -= sums[2 * label];
                    sums[1] -= sums[2 * label + 1];
                }
            }
        }

        void paint(std::int32_t* labels) const {
            for_each_row([&](Index row) {
                std::int32_t* const line = labels + row * width_;
                Index column = 0;
                for (Index run = firsts_[row]; run < firsts_[row + 1]; ++run) {
                    fill(line, column, begin(run), 0);
                    column = end(run);
                    fill(line, begin(run), column, parents_[run]);
                }
                fill(line, column, width_, 0);
            });
        }

    private:
        struct Box {
            std::int32_t left;
            std::int32_t top;
            std::int32_t right;
            std::int32_t bottom;

            void include(std::int32_t row, std::int32_t from, std::int32_t to) {
                *this = {local::min(left, from), local::min(top, row), local::max(right, to), row + 1};
            }
        };

        [[nodiscard]] std::int32_t begin(Index run) const { return ends_[2 * run]; }
        [[nodiscard]] std::int32_t end(Index run) const { return ends_[2 * run + 1]; }

        template <class Body>
        void for_each_row(const Body& body) const {
            const int threads = threads_for(height_ * width_, 2, height_);
            parallel_for(threads, threads, [&](Index task, int /*slot*/) {
                const Interval rows = share_of(height_, task, threads);
                for (Index row = rows.begin; row < rows.end; ++row)
                    body(row);
            });
        }

        /// Sets a bit wherever a run begins or ends, and returns the number of runs.
        Index find_changes(const std::byte* mask) const {
            for_each_row([&](Index row) {
                const std::byte* const pixels = mask + row * width_;
                std::array<std::byte, 64> tail{};
                std::memcpy(tail.data(), pixels + width_ / 64 * 64, static_cast<std::size_t>(width_ % 64));
                Word before = 0;
                Index changes = 0;
                for (Index word = 0; word < words_; ++word) {
                    const Word bits = simd::nonzero_bits(word + 1 < words_ ? pixels + 64 * word : tail.data());
                    changes += local::popcount(changes_[row * words_ + word] = bits ^ (bits << 1U | before));
                    before = bits >> 63U;
                }
                firsts_[row + 1] = changes / 2;
            });
            firsts_[0] = 0;
            for (Index row = 0; row < height_; ++row)
                firsts_[row + 1] += firsts_[row];
            return firsts_[height_];
        }

        [[nodiscard]] std::int32_t root(Index run) const {
            std::int32_t node = parents_[run];
            while (parents_[node] != node)
                node = parents_[node] = parents_[parents_[node]];
            return node;
        }

        void join(Index a, Index b) const {
            const std::int32_t first = root(a);
            const std::int32_t second = root(b);
            parents_[a] = parents_[b] = parents_[first] = parents_[second] = local::min(first, second);
        }

        /// It may write beyond `to`, within the line, where the next run or gap then writes again.
        WEFT_INLINE void fill(std::int32_t* line, Index from, Index to, std::int32_t label) const {
            constexpr Index lanes = simd::register_bytes / sizeof(label);
            for (; from < to && from + lanes <= width_; from += lanes)
                simd::store(reinterpret_cast<std::byte*>(line + from), simd::splat(label));
            for (; from < to; ++from)
                line[from] = label;
        }

        Index height_;
        Index width_;
        Index words_; // in a row, with room for the end of a run that reaches the edge
        HostBuffer row_memory_;
        Word* changes_;
        Index* firsts_; // the first run of each row, and then their number
        Index count_;
        HostBuffer run_memory_;
        std::int32_t* ends_;
        std::int32_t* parents_;
    };
};

} // namespace WEFT_ABI
} // namespace weft::detail
