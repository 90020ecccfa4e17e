#include <model/plan/arrangement.hpp>

#include <weft/core/pool.hpp>

#include <model/plan/chain_cost.hpp>

#include <algorithm>
#include <limits>
#include <unordered_map>
#include <unordered_set>

namespace weft::detail::model {
namespace {

constexpr std::size_t largest_block = std::numeric_limits<std::ptrdiff_t>::max();

bool has_bands(const PlannedPass& planned) {
    const Evaluator* const evaluator = planned.pass.evaluator();
    return evaluator != nullptr && evaluator->prepare_bands != nullptr;
}

/// The scheduler takes independent branches in turn, a pass at a time. The directions of a recurrent layer would then
/// push each other's weights out of the cache, so a pass is followed by one of its readers whenever one is ready.
/// A large result keeps its turn, since computing it early would raise the peak of memory.
std::vector<const PlannedPass*> branch_by_branch(const std::deque<PlannedPass>& passes) {
    constexpr Index largest_early = saves_memory ? 0 : 16384;
    struct Entry {
        std::vector<std::size_t> readers;
        std::size_t awaited = 0; // of its sources
        bool is_taken = false;
    };
    std::vector<Entry> entries(passes.size());
    std::unordered_map<const Origin*, std::size_t> writers;
    for (std::size_t number = 0; number < passes.size(); ++number) {
        for (const Source& source : passes[number].sources) {
            if (const auto writer = writers.find(source.origin.get()); writer != writers.end()) {
                entries[writer->second].readers.push_back(number);
                ++entries[number].awaited;
            }
        }
        writers[passes[number].target().origin.get()] = number;
    }
    std::vector<const PlannedPass*> order;
    for (std::size_t first = 0; first < passes.size(); ++first) {
        for (std::size_t next = first; next < passes.size() && !entries[next].is_taken;) {
            order.push_back(&passes[next]);
            Entry& entry = entries[std::exchange(next, passes.size())];
            entry.is_taken = true;
            for (const std::size_t reader : entry.readers) {
                if (--entries[reader].awaited == 0 && passes[reader].target().layout.dense_size() <= largest_early)
                    next = std::min(next, reader);
            }
        }
    }
    return order;
}

/// Finds the passes that can run as chains, and brings those of each chain together.
class Linker {
public:
    Linker(const std::deque<PlannedPass>& passes, std::span<const std::shared_ptr<Slot>> temporaries) {
        for (const std::shared_ptr<Slot>& slot : temporaries)
            readers_[slot.get()];
        for (const PlannedPass& planned : passes) {
            pending_.insert(planned.target().origin.get());
            for (const Source& source : std::span(planned.sources).first(planned.sources.size() - 1)) {
                if (const auto readers = readers_.find(source.origin.get()); readers != readers_.end())
                    readers->second = {readers->second.count + 1, &planned};
            }
        }
    }

    /// A pass that has not been taken, and those that can follow it in a chain.
    std::vector<Link> take(const PlannedPass& first) {
        std::vector<Link> links;
        for (const PlannedPass* next = &first; next != nullptr;) {
            if (!pending_.contains(next->target().origin.get()))
                break;
            const PlannedPass* const reader = sole_reader(*next);
            const bool may_link = has_bands(*next) && (reader != nullptr || !links.empty());
            const Link link{next, may_link ? next->pass.evaluator()->prepare_bands(next->pass, {}) : BandedPass{}};
            if (!links.empty() && (link.banded.run == nullptr || link.banded.images != links.back().banded.result))
                break;
            links.emplace_back(link).banded.plan = nullptr;
            pending_.erase(next->target().origin.get());
            next = link.banded.run != nullptr && link.banded.is_result_dense ? reader : nullptr;
        }
        return links;
    }

private:
    struct Readers {
        std::size_t count = 0;
        const PlannedPass* last = nullptr;
    };

    /// The pass that alone reads a result, as its images, if it waits for nothing else.
    [[nodiscard]] const PlannedPass* sole_reader(const PlannedPass& writer) const {
        const Source& result = writer.target();
        const auto readers = readers_.find(result.origin.get());
        if (readers == readers_.end() || readers->second.count != 1)
            return nullptr;
        const std::vector<Source>& sources = readers->second.last->sources;
        const bool is_ready = std::none_of(sources.begin() + 1, sources.end() - 1,
                                           [&](const Source& other) { return pending_.contains(other.origin.get()); });
        const bool reads_images =
            sources[0].origin == result.origin && size_of(sources[0].type) == size_of(result.type);
        return is_ready && reads_images && has_bands(*readers->second.last) ? readers->second.last : nullptr;
    }

    std::unordered_map<const Origin*, Readers> readers_; // of the temporaries
    std::unordered_set<const Origin*> pending_;          // the targets of the passes that have not been taken
};

void add_turns(Arrangement& arrangement, std::span<const Link> links) {
    if (links.size() == 1)
        arrangement.turns.push_back({links[0].planned});
    if (links.size() <= 1)
        return;
    for (ChainChoice& choice : choose_chains(links, arrangement.threads)) {
        Turn& turn = arrangement.turns.emplace_back(Turn{links[choice.count - 1].planned});
        if (choice.count > 1) {
            turn.chain = std::make_unique<const Chain>(links.first(choice.count), std::move(choice.tiling));
            arrangement.chain_pitch = std::max(arrangement.chain_pitch, turn.chain->bytes_per_thread());
        }
        links = links.subspan(choice.count);
    }
}

/// The smallest idle buffer that is large enough, or else the largest, which will grow. Of equal ones it takes the
/// last to be released, which is the likeliest to be in a cache.
std::vector<std::size_t>::iterator best_buffer(std::vector<std::size_t>& idle, const std::vector<std::size_t>& sizes,
                                               std::size_t bytes) {
    std::vector<std::size_t>::iterator best = idle.begin();
    for (std::vector<std::size_t>::iterator next = idle.begin(); next != idle.end(); ++next) {
        const std::size_t size = sizes[*next];
        if (sizes[*best] < bytes ? size >= sizes[*best] : size >= bytes && size <= sizes[*best])
            best = next;
    }
    return best;
}

void share_buffers(Arrangement& arrangement, std::span<const std::shared_ptr<Slot>> temporaries) {
    struct Life {
        Slot* slot;
        const Turn* last_reader = nullptr;
        std::size_t buffer = Slot::temporary; // until it has one
    };
    std::unordered_map<const Origin*, Life> lives;
    for (const std::shared_ptr<Slot>& slot : temporaries)
        lives.emplace(slot.get(), Life{slot.get()});
    const auto for_each_life = [&](const Turn& turn, const auto& visit) {
        turn.for_each_pass([&](const PlannedPass& planned) {
            for (const Source& source : planned.sources) {
                if (const auto life = lives.find(source.origin.get()); life != lives.end())
                    visit(life->second);
            }
        });
    };
    for (const Turn& turn : arrangement.turns)
        for_each_life(turn, [&](Life& life) { life.last_reader = &turn; });
    std::vector<std::size_t>& sizes = arrangement.buffer_bytes;
    std::vector<std::size_t> idle;
    for (const Turn& turn : arrangement.turns) {
        if (const auto found = lives.find(turn.last->target().origin.get()); found != lives.end()) {
            Life& life = found->second;
            if (idle.empty()) {
                idle.push_back(sizes.size());
                sizes.push_back(0);
            }
            const std::vector<std::size_t>::iterator best = best_buffer(idle, sizes, life.slot->bytes);
            sizes[*best] = std::max(sizes[*best], life.slot->bytes);
            life.buffer = *best;
            arrangement.temporaries.emplace_back(life.slot, *best);
            idle.erase(best);
        }
        for_each_life(turn, [&](Life& life) {
            if (life.last_reader == &turn && life.buffer != Slot::temporary)
                idle.push_back(std::exchange(life.buffer, Slot::temporary));
        });
    }
}

} // namespace

Arrangement arrange(const std::deque<PlannedPass>& passes, std::span<const std::shared_ptr<Slot>> temporaries,
                    int threads) {
    Arrangement arrangement;
    arrangement.threads = threads;
    const std::vector<const PlannedPass*> order = branch_by_branch(passes);
    if (saves_memory || std::ranges::count_if(passes, has_bands) < 2) {
        for (const PlannedPass* const planned : order)
            arrangement.turns.push_back({planned});
    } else {
        Linker linker(passes, temporaries);
        for (const PlannedPass* const planned : order)
            add_turns(arrangement, linker.take(*planned));
    }
    for (const Turn& turn : arrangement.turns) {
        const Index bytes = turn.chain != nullptr ? turn.chain->threads() * arrangement.chain_pitch : 0;
        arrangement.bytes = std::max(arrangement.bytes, static_cast<std::size_t>(bytes));
    }
    share_buffers(arrangement, temporaries);
    for (const std::size_t bytes : arrangement.buffer_bytes) {
        arrangement.offsets.push_back((arrangement.bytes + Pool::granule - 1) / Pool::granule * Pool::granule);
        if (arrangement.offsets.back() > largest_block - bytes)
            fail<DeviceError>("allocate: the temporaries do not fit the address space");
        arrangement.bytes = arrangement.offsets.back() + bytes;
    }
    return arrangement;
}

} // namespace weft::detail::model
