#pragma once

// Hysteresis on the CPU: a flood fill of 64 pixels at a time, over rows of bits. A word is only visited again when it
// has gained a pixel, so the time is linear whatever the shape of an edge.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/cpu/simd/bit_bytes.hpp>
#include <weft/cpu/simd/compress.hpp>
#include <weft/cpu/simd/vector.hpp>
#include <weft/expr/image/features.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

class EdgeFlood {
public:
    EdgeFlood(Index rows, Index columns)
        : columns_(columns), pitch_(divide_up(columns, 64) + 1), size_(rows * pitch_ + 1),
          scratch_(static_cast<std::size_t>(size_) * (3 * sizeof(Word) + sizeof(Index))),
          ridges_(reinterpret_cast<Word*>(scratch_.data())), unreached_(ridges_ + size_), fresh_(unreached_ + size_),
          stack_(reinterpret_cast<Index*>(fresh_ + size_)) {
        for (Index gap = 0; gap < size_; gap += pitch_)
            ridges_[gap] = unreached_[gap] = fresh_[gap] = 0;
    }

    void read_row(Index row, const std::byte* classes) const {
        Index word = start_of(row);
        Index column = 0;
        for (; column + 64 <= columns_; column += 64)
            read_word(word++, classes + column);
        if (column < columns_) {
            std::array<std::byte, 64> padded{};
            std::memcpy(padded.data(), classes + column, static_cast<std::size_t>(columns_ - column));
            read_word(word, padded.data());
        }
    }

    /// Spreads from the fresh pixels of the rows `from`, as far as the rows `within` allow.
    void flood(Interval from, Interval within) const {
        const Interval words{start_of(within.begin), start_of(within.end) - 1};
        for (Index word = start_of(from.begin); word < start_of(from.end) - 1; ++word) {
            if (fresh_[word] != 0)
                flood_from(word, words);
        }
    }

    /// Makes the edges of a row spread again.
    void refresh(Index row) const {
        for (Index word = start_of(row); word < start_of(row + 1) - 1; ++word)
            fresh_[word] = edges(word);
    }

    void write_row(Index row, std::byte* mask) const {
        Index word = start_of(row);
        Index column = 0;
        for (; column + 64 <= columns_; column += 64)
            simd::store_bits_as_bytes(mask + column, edges(word++));
        if (column < columns_) {
            std::array<std::byte, 64> padded;
            simd::store_bits_as_bytes(padded.data(), edges(word));
            std::memcpy(mask + column, padded.data(), static_cast<std::size_t>(columns_ - column));
        }
    }

private:
    using Word = std::uint64_t;

    /// An empty word lies before and after each row.
    [[nodiscard]] Index start_of(Index row) const { return row * pitch_ + 1; }
    [[nodiscard]] Word edges(Index word) const { return ridges_[word] & ~unreached_[word]; }

    WEFT_INLINE void read_word(Index word, const std::byte* classes) const {
        std::array<std::byte, 64> strong;
        for (std::size_t at = 0; at < strong.size(); at += simd::register_bytes)
            simd::store(strong.data() + at, simd::load<simd::Vector<std::uint8_t>>(classes + at) & strong_edge);
        const Word ridges = simd::nonzero_bits(classes);
        const Word seeds = simd::nonzero_bits(strong.data());
        ridges_[word] = ridges;
        unreached_[word] = ridges & ~seeds;
        fresh_[word] = seeds;
    }

    /// A word is on the stack only while it is fresh, so the stack needs no more room than the words.
    void flood_from(Index first, Interval words) const {
        Index* const bottom = stack_ + words.begin;
        Index* top = bottom;
        const auto reach = [&](Index word, Word bits) {
            bits &= unreached_[word];
            if (bits == 0)
                return;
            unreached_[word] &= ~bits;
            if (fresh_[word] == 0)
                *top++ = word;
            fresh_[word] |= bits;
        };
        const Index pitch = pitch_;
        for (*top++ = first; top != bottom;) {
            const Index word = *--top;
            Word bits = fresh_[word];
            Word spread = bits | bits << 1U | bits >> 1U;
            for (const Word open = unreached_[word]; (spread & open & ~bits) != 0;) {
                bits |= spread & open;
                spread = bits | bits << 1U | bits >> 1U;
            }
            unreached_[word] &= ~bits;
            fresh_[word] = 0;
            for (const Index beside : {word - pitch, word, word + pitch}) {
                if (beside < words.begin || beside >= words.end)
                    continue;
                reach(beside, spread);
                reach(beside - 1, bits << 63U);
                reach(beside + 1, bits >> 63U);
            }
        }
    }

    Index columns_;
    Index pitch_;
    Index size_;
    HostBuffer scratch_;
    Word* ridges_;    // weak or strong
    Word* unreached_; // weak, and not yet joined to an edge
    Word* fresh_;     // edges that have still to spread
    Index* stack_;
};

} // namespace cpu

/// A partial specialisation, so that only the files that use it compile it.
template <std::same_as<Cpu> B>
struct Hysteresis<B> {
    [[nodiscard]] static const char* method() { return "by flooding rows of bits"; }

    /// Threads flood a strip each, and then one of them carries on from where the strips meet.
    static void run(std::span<const Source> inputs, const Source& target) {
        const Index rows = target.shape()[0];
        const Index columns = target.shape()[1];
        const std::byte* const classes = inputs[0].host_address();
        std::byte* const mask = target.host_address();
        const cpu::EdgeFlood edges(rows, columns);
        const int threads = threads_for(rows * columns, 4, divide_up(rows, 16));
        parallel_for(threads, threads, [&](Index task, int /*slot*/) {
            const Interval strip = share_of(rows, task, threads);
            for (Index row = strip.begin; row < strip.end; ++row)
                edges.read_row(row, classes + row * columns);
            edges.flood(strip, strip);
        });
        for (Index task = 1; task < threads; ++task) {
            const Index seam = share_of(rows, task, threads).begin;
            edges.refresh(seam - 1);
            edges.refresh(seam);
            edges.flood({seam - 1, seam + 1}, {0, rows});
        }
        parallel_for(threads, threads, [&](Index task, int /*slot*/) {
            const Interval strip = share_of(rows, task, threads);
            for (Index row = strip.begin; row < strip.end; ++row)
                edges.write_row(row, mask + row * columns);
        });
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
