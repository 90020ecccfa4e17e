#include <model/plan/buffers.hpp>

#include <algorithm>
#include <unordered_map>

namespace weft::detail::model {
namespace {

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

} // namespace

void share_buffers(Segment& segment) {
    struct Life {
        std::size_t* buffer;
        const PlannedPass* last_reader = nullptr;
    };
    std::unordered_map<const Origin*, Life> lives;
    for (auto& [slot, buffer] : segment.temporaries)
        lives.emplace(slot.get(), Life{&buffer});
    for (const PlannedPass& planned : segment.passes) {
        for (const Source& source : planned.sources) {
            if (const auto life = lives.find(source.origin.get()); life != lives.end())
                life->second.last_reader = &planned;
        }
    }
    std::vector<std::size_t> idle;
    for (const PlannedPass& planned : segment.passes) {
        const Origin* const target = planned.pass.targets[0].origin.get();
        if (const auto life = lives.find(target); life != lives.end()) {
            const std::size_t bytes = static_cast<const Slot*>(target)->bytes;
            if (idle.empty()) {
                idle.push_back(segment.buffer_bytes.size());
                segment.buffer_bytes.push_back(0);
            }
            const std::vector<std::size_t>::iterator best = best_buffer(idle, segment.buffer_bytes, bytes);
            segment.buffer_bytes[*best] = std::max(segment.buffer_bytes[*best], bytes);
            *life->second.buffer = *best;
            idle.erase(best);
        }
        for (const Source& source : planned.sources) {
            const auto life = lives.find(source.origin.get());
            if (life != lives.end() && life->second.last_reader == &planned) {
                idle.push_back(*life->second.buffer);
                lives.erase(life);
            }
        }
    }
}

} // namespace weft::detail::model
