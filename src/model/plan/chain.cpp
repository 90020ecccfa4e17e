#include <model/plan/chain.hpp>

#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/threads.hpp>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

namespace weft::detail::model {

Chain::Chain(std::span<const Link> links, ChainTiling tiling)
    : links_(links.begin(), links.end()), tiling_(std::move(tiling)) {
    Index scratch = 0;
    for (const Link& link : links_)
        scratch = std::max(scratch, link.banded.scratch_bytes);
    ScratchPlan memory;
    memory.reserve(scratch);
    for (std::size_t pass = 0; pass + 1 < links_.size(); ++pass)
        offsets_.push_back(memory.reserve(tiling_.capacities[pass] * links_[pass].line_bytes()));
    memory.reserve(BandedPass::overread);
    bytes_per_thread_ = memory.size();
    // A pointwise product prefetches its own images. Other passes would wait for them, so a later product helps.
    const BandedPass& first = links_[0].banded;
    for (std::size_t pass = 1; pass < links_.size() && !first.images.empty() && first.down.reach() > 1; ++pass) {
        if (fetcher_ == 0 && links_[pass].banded.can_fetch_ahead)
            fetcher_ = pass;
    }
}

/// The lines of the chain's images that its first pass reads after these of its result, for as many more.
std::span<const std::byte> Chain::images_after(Interval lines) const {
    const Link& first = links_[0];
    const Source& images = first.planned->sources[0];
    const Shape& shape = first.banded.images;
    const Index pitch = shape[2] * shape[3] * static_cast<Index>(size_of(images.type));
    const Index begin = first.lines_under(lines).end;
    const Index count = std::min(lines.size() * first.banded.down.stride, shape[0] * shape[1] - begin);
    return {images.host_address() + begin * pitch, static_cast<std::size_t>(count * pitch)};
}

void Chain::equip(Worker& worker) const {
    for (const Link& link : links_) {
        const bool is_first = &link == &links_.front();
        const CachedEnds cached{!is_first || fetcher_ != 0, &link != &links_.back()};
        OwnedPass& own = worker.passes.emplace_back(link.planned->pass);
        if (!is_first)
            own.sources.front().origin = worker.buffers.back();
        if (cached.result)
            own.sources.back().origin = worker.buffers.emplace_back(std::make_shared<LineBuffer>());
        const BandedPass& banded = worker.banded.emplace_back(own.pass.evaluator()->prepare_bands(own.pass, cached));
        banded.run(banded.plan.get(), {}, nullptr);
    }
}

void Chain::run(std::byte* memory, Index pitch) const {
    if (workers_.empty()) {
        std::vector<Worker> workers(static_cast<std::size_t>(threads()));
        for (Worker& worker : workers)
            equip(worker);
        workers_ = std::move(workers);
    }
    for (Worker& worker : workers_)
        worker.next_task = -1;
    parallel_for(threads() * tiling_.tasks_of_part, threads(), [&](Index task, int slot) {
        run_task(workers_[static_cast<std::size_t>(slot)], task, memory + slot * pitch);
    });
}

void Chain::run_task(Worker& worker, Index task, std::byte* memory) const {
    const Index tasks_down = tiling_.line_parts * tiling_.tasks_of_part;
    if (std::exchange(worker.next_task, task + 1) != task || task % tasks_down == 0) {
        for (std::size_t pass = 0; pass < offsets_.size(); ++pass) {
            worker.buffers[pass]->memory = memory + offsets_[pass];
            worker.buffers[pass]->lines = {};
        }
    }
    const Link& last = links_.back();
    Band band{share_of(last.lines(), task / tiling_.tasks_of_part % tiling_.line_parts, tiling_.line_parts),
              {0, last.banded.result[3]}};
    const Interval own = share_of(band.lines.size(), task % tiling_.tasks_of_part, tiling_.tasks_of_part);
    band.lines = {band.lines.begin + own.begin, band.lines.begin + own.end};
    if (tiling_.channel_parts > 1) {
        const Index unit = last.banded.channel_unit;
        const Interval units = share_of(divide_up(band.channels.end, unit), task / tasks_down, tiling_.channel_parts);
        band.channels = {units.begin * unit, std::min(units.end * unit, band.channels.end)};
    }
    compute(worker, links_.size() - 1, band, memory);
}

/// Runs one pass on some lines, a few at a time, each time after the passes before it.
void Chain::compute(Worker& worker, std::size_t pass, Band band, std::byte* scratch) const {
    const Link& link = links_[pass];
    const BandedPass& banded = worker.banded[pass];
    if (tiling_.channel_parts == 1)
        band.channels = {0, banded.result[3]};
    for (const Index end = band.lines.end; band.lines.begin < end; band.lines.begin = band.lines.end) {
        const Index to_bottom = link.height() - band.lines.begin % link.height();
        band.lines.end = band.lines.begin + std::min({tiling_.bands[pass], end - band.lines.begin, to_bottom});
        if (pass > 0)
            fill(worker, pass - 1, {link.lines_under(band.lines), band.channels}, scratch);
        else if (fetcher_ != 0)
            worker.ahead = images_after(band.lines);
        if (pass > 0 && pass == fetcher_)
            band.ahead = std::exchange(worker.ahead, {});
        banded.run(banded.plan.get(), band, scratch);
    }
}

/// Makes the buffer of a pass hold some lines. Their bounds never decrease while it is in use.
void Chain::fill(Worker& worker, std::size_t pass, const Band& wanted, std::byte* scratch) const {
    LineBuffer& buffer = *worker.buffers[pass];
    const Index pitch = links_[pass].line_bytes();
    Interval& held = buffer.lines;
    if (wanted.lines.begin >= held.end) {
        held = {wanted.lines.begin, wanted.lines.begin};
    } else if (wanted.lines.end - held.begin > tiling_.capacities[pass]) {
        std::memmove(buffer.memory, buffer.memory + (wanted.lines.begin - held.begin) * pitch,
                     static_cast<std::size_t>((held.end - wanted.lines.begin) * pitch));
        held.begin = wanted.lines.begin;
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie outside the memory
    buffer.handle = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(buffer.memory) -
                                            static_cast<std::uintptr_t>(held.begin * pitch));
    compute(worker, pass, {{held.end, wanted.lines.end}, wanted.channels}, scratch);
    held.end = wanted.lines.end;
}

} // namespace weft::detail::model
