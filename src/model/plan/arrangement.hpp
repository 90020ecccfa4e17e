#pragma once

// The order in which a segment's passes run, which of them run as chains, and the memory plan that follows from both.

#include <model/plan/chain.hpp>
#include <model/plan/pass.hpp>

#include <cstddef>
#include <deque>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace weft::detail::model {

/// One pass, or a chain that ends with it.
struct Turn {
    const PlannedPass* last;
    std::unique_ptr<const Chain> chain{};

    template <class Visit>
    void for_each_pass(const Visit& visit) const {
        if (chain == nullptr)
            return visit(*last);
        for (const Link& link : chain->links())
            visit(*link.planned);
    }
};

struct Arrangement {
    int threads = 0; ///< for which it was made
    std::vector<Turn> turns;
    /// Temporaries share buffers wherever their lives do not overlap. Those within a chain need none.
    std::vector<std::size_t> buffer_bytes;
    std::vector<std::pair<Slot*, std::size_t>> temporaries; ///< each with its buffer
    /// The host has one block, which starts with the memory of the chains and has the buffers at these offsets. All
    /// chains use the same memory, so that each thread finds its part in its own cache.
    std::vector<std::size_t> offsets;
    Index chain_pitch = 0;
    std::size_t bytes = 0; ///< in all
};

Arrangement arrange(const std::deque<PlannedPass>& passes, std::span<const std::shared_ptr<Slot>> temporaries,
                    int threads);

} // namespace weft::detail::model
