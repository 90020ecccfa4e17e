#pragma once

// Runs consecutive layers of a network band by band. Each thread takes some lines of the last layer's result, and
// computes what they need of the earlier layers in line buffers of its own. So the images between the layers stay in
// its cache, and threads meet once for the whole chain. Neighbours compute the lines of their halos twice.

#include <weft/expr/product/bands.hpp>

#include <model/plan/pass.hpp>

#include <algorithm>
#include <cstddef>
#include <deque>
#include <memory>
#include <span>
#include <vector>

namespace weft::detail::model {

/// A pass of a chain. Nothing but the next one reads its result.
struct Link {
    const PlannedPass* planned;
    BandedPass banded;

    [[nodiscard]] Index height() const { return banded.result[1]; }
    [[nodiscard]] Index lines() const { return banded.result[0] * height(); }
    [[nodiscard]] Index line_bytes() const {
        return banded.result[2] * banded.result[3] * static_cast<Index>(size_of(planned->target().type));
    }
    /// The lines of its images under so many lines of windows.
    [[nodiscard]] Index span(Index count) const { return (count - 1) * banded.down.stride + banded.down.reach(); }
    /// Those under some lines of one image of its result, without the padding.
    [[nodiscard]] Interval lines_under(Interval own) const {
        const Index extent = banded.images[1];
        const Index first = own.begin / height() * extent;
        const Index top = own.begin % height() * banded.down.stride - banded.down.before;
        return {first + std::clamp<Index>(top, 0, extent),
                first + std::clamp<Index>(top + span(own.size()), 0, extent)};
    }
};

/// How the work of a chain is divided.
struct ChainTiling {
    Index line_parts = 1;
    Index channel_parts = 1;
    Index tasks_of_part = 1;
    std::vector<Index> bands;      ///< the most lines that each pass computes at a time
    std::vector<Index> capacities; ///< the lines of the buffer of each pass but the last

    [[nodiscard]] int threads() const { return static_cast<int>(line_parts * channel_parts); }
};

class Chain {
public:
    Chain(std::span<const Link> links, ChainTiling tiling);

    /// The memory has `bytes_per_thread()` for each thread, and those are `pitch` apart.
    void run(std::byte* memory, Index pitch) const;

    [[nodiscard]] std::span<const Link> links() const { return links_; }
    [[nodiscard]] int threads() const { return tiling_.threads(); }
    [[nodiscard]] Index bytes_per_thread() const { return bytes_per_thread_; }

private:
    /// Holds some lines of a result. Its handle is where line 0 would be, so passes address it as the whole image.
    struct alignas(64) LineBuffer : Storage {
        std::byte* memory = nullptr;
        Interval lines;
    };

    /// One thread's copy of the passes, which read and write its own buffers.
    struct alignas(64) Worker {
        std::deque<OwnedPass> passes;
        std::vector<BandedPass> banded;
        std::vector<std::shared_ptr<LineBuffer>> buffers;
        std::span<const std::byte> ahead; ///< what the first pass reads next
        Index next_task = -1;             ///< the one that can go on from what the buffers hold
    };

    [[nodiscard]] std::span<const std::byte> images_after(Interval lines) const;
    void equip(Worker& worker) const;
    void run_task(Worker& worker, Index task, std::byte* memory) const;
    void compute(Worker& worker, std::size_t pass, Band band, std::byte* scratch) const;
    void fill(Worker& worker, std::size_t pass, const Band& wanted, std::byte* scratch) const;

    std::vector<Link> links_;
    ChainTiling tiling_;
    std::vector<Index> offsets_; // of the buffers in a thread's memory, which starts with its scratch
    Index bytes_per_thread_ = 0;
    std::size_t fetcher_ = 0; // the pass that prefetches the images of the first, or 0
    mutable std::vector<Worker> workers_;
};

} // namespace weft::detail::model
