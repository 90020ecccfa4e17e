#pragma once

// What every form of non-maximum suppression shares. The backend selects and sorts the scores and compares the boxes.
// The host makes the greedy choice, which is serial, from a byte for each pair. Boxes compete within groups, such as
// the classes of each image, and one statement compares the next boxes of all the groups.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/tensor.hpp>
#include <weft/nn/stored.hpp>
#include <weft/ops/axes.hpp>
#include <weft/ops/compress.hpp>
#include <weft/ops/selection.hpp>
#include <weft/ops/sort.hpp>
#include <weft/ops/take.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

struct IntersectionOverUnion {
    template <class V>
    WEFT_INLINE V operator()(const V& ax1, const V& ay1, const V& ax2, const V& ay2, const V& bx1, const V& by1,
                             const V& bx2, const V& by2) const {
        const auto shared = [](const V& a1, const V& a2, const V& b1, const V& b2) {
            return maximum(minimum(a2, b2) - maximum(a1, b1), 0);
        };
        const V both = shared(ax1, ax2, bx1, bx2) * shared(ay1, ay2, by1, by2);
        return both / ((ax2 - ax1) * (ay2 - ay1) + (bx2 - bx1) * (by2 - by1) - both);
    }
};

/// Whether the intersection of two boxes over their union exceeds a threshold.
struct Overlaps {
    template <class N, class... Vs>
    WEFT_INLINE auto operator()(const N& threshold, const Vs&... sides) const {
        return IntersectionOverUnion{}(sides...) > threshold;
    }
};

struct Suppression {
    double iou_threshold;
    Index items;  ///< each has an equal share of the scores
    Index groups; ///< of all the items
    Index max_per_item;
    Index max_per_group = max_v<Index>;
    Index max_candidates = max_v<Index>; ///< of each group
    double eta = 1; ///< each kept box multiplies its group's threshold by this, while that is above 0.5
};

struct Candidate {
    Index position; ///< of its score
    Index box;
    Index group;
    bool is_kept = false;
};

/// The candidates in the order of a key from 0 to `keys - 1`. Those with equal keys keep their order.
template <class Key>
auto order_by(const List<Candidate>& candidates, Index keys, Key key) {
    List<std::size_t> starts;
    starts.assign(static_cast<std::size_t>(keys) + 1, 0);
    for (const Candidate& candidate : candidates)
        ++starts.begin()[key(candidate) + 1];
    for (std::size_t i = 1; i < starts.size(); ++i)
        starts[i] += starts[i - 1];
    List<Candidate*> order;
    order.assign(candidates.size(), nullptr);
    for (Candidate& candidate : candidates)
        order[starts.begin()[key(candidate)]++] = &candidate;
    return order;
}

/// Marks the candidates that no better kept one of their group overlaps. It works in rounds, each of which compares the
/// next candidates of the groups with each other and with those kept before.
template <class T, class B>
class GreedyChoice {
public:
    /// `corners` is (boxes, 4), and the candidates come best first.
    static void make(const View<const T, B>& corners, const List<Candidate>& candidates, const Suppression& rule) {
        const List<Candidate*> order = order_by(candidates, rule.groups, [](const Candidate& c) { return c.group; });
        List<Queue> queues;
        for (Candidate** first = order.begin(); first != order.end();) {
            Candidate** last = first;
            while (last != order.end() && (*last)->group == (*first)->group)
                ++last;
            queues.push_back(
                {first, 0, first, local::min<Index>(last - first, rule.max_candidates), rule.iou_threshold});
            first = last;
        }
        const Index most = local::min(rule.max_per_group, rule.max_per_item);
        while (!queues.empty()) {
            const Round round = plan(queues);
            const Tensor<bool> overlaps = compare(corners, round);
            Queue* unfinished = round.queues;
            for (Index i = 0; i < round.count; ++i) {
                Queue& queue = round.queues[i];
                if (!(queue.threshold < round.threshold))
                    advance(queue, round, overlaps.data() + i * round.slots() * round.width, most, rule.eta);
                if (queue.waiting > 0 && queue.found < most)
                    *unfinished++ = queue;
            }
            queues.truncate(static_cast<std::size_t>(unfinished - queues.begin()));
        }
    }

private:
    static constexpr Index widest = 512;

    /// The candidates of one group. Those that are kept move to the front.
    struct Queue {
        Candidate** kept;
        Index found;
        Candidate** next;
        Index waiting;
        double threshold;
    };

    /// Each queue of a round has a slot for each of `earlier` kept boxes, and then for each of `width` candidates.
    struct Round {
        Queue* queues;
        Index count;
        Index earlier;
        Index width;
        double threshold = 0; ///< the highest of its queues; one with a lower threshold waits for a later round

        [[nodiscard]] Index slots() const { return earlier + width; }
    };

    /// A narrow round wastes few comparisons on padding and on dropped boxes, so it widens only until it repays its
    /// statements and its gather.
    static Round plan(const List<Queue>& queues) {
        constexpr Index enough_pairs = Index{1} << (std::same_as<B, Cpu> ? 16U : 20U);
        constexpr Index most_pairs = Index{1} << 22U;
        Round round{nullptr, static_cast<Index>(queues.size()), 0, 16};
        Index longest = 0;
        for (const Queue& queue : queues) {
            round.earlier = local::max(round.earlier, queue.found);
            longest = local::max(longest, queue.waiting);
        }
        while (round.width < local::min(longest, widest) &&
               (round.count * round.slots() * round.width < enough_pairs / 2 || round.width < round.earlier / 2))
            round.width *= 2;
        round.count = local::clamp<Index>(most_pairs / (round.slots() * round.width), 1, round.count);
        round.queues = queues.end() - round.count;
        round.threshold = round.queues->threshold;
        for (Index i = 1; i < round.count; ++i)
            round.threshold = local::max(round.threshold, round.queues[i].threshold);
        return round;
    }

    /// Whether the box of a slot overlaps a candidate, as (queues, slots, candidates).
    static Tensor<bool> compare(const View<const T, B>& corners, const Round& round) {
        Tensor<Index> slots = empty<Index>({round.count, round.slots()});
        Index* slot = slots.data();
        for (const Queue* queue = round.queues; queue != round.queues + round.count; ++queue) {
            for (Index i = 0; i < round.earlier; ++i)
                *slot++ = i < queue->found ? queue->kept[i]->box : 0;
            for (Index i = 0; i < round.width; ++i)
                *slot++ = i < queue->waiting ? queue->next[i]->box : 0;
        }
        const Tensor<T, B> boxes = take(corners, moved_to<B>(std::move(slots)), 0, {IndexMode::clip});
        const View<const T, B> planes = transpose(boxes, {2, 0, 1});
        const Tensor<T, B> low = minimum(slice(planes, range(0, 2)), slice(planes, range(2, 4)));
        const Tensor<T, B> high = maximum(slice(planes, range(0, 2)), slice(planes, range(2, 4)));
        const auto all = [](const Tensor<T, B>& sides, int axis) { return slice(sides, axis, _, _, newaxis); };
        const auto next = [&](const Tensor<T, B>& sides, int axis) {
            return slice(sides, axis, _, newaxis, range(round.earlier, _));
        };
        return moved_to<Cpu>(Tensor<bool, B>(make_map<Overlaps>("nms", round.threshold, all(low, 0), all(low, 1),
                                                                all(high, 0), all(high, 1), next(low, 0), next(low, 1),
                                                                next(high, 0), next(high, 1))));
    }

    static void advance(Queue& queue, const Round& round, const bool* overlaps, Index most, double eta) {
        std::uint64_t dropped[widest / 8] = {}; // NOLINT(modernize-avoid-c-arrays): a byte for each candidate
        const auto drop_neighbours = [&](Index slot) {
            for (Index i = 0; i < round.width / 8; ++i) {
                std::uint64_t word = 0;
                std::memcpy(&word, overlaps + slot * round.width + 8 * i, 8);
                dropped[i] |= word;
            }
        };
        for (Index slot = 0; slot < queue.found; ++slot)
            drop_neighbours(slot);
        Index count = local::min(round.width, queue.waiting);
        for (Index i = 0; i < count && queue.found < most; ++i) {
            if (reinterpret_cast<const unsigned char*>(dropped)[i] != 0)
                continue;
            queue.next[i]->is_kept = true;
            queue.kept[queue.found++] = queue.next[i];
            drop_neighbours(round.earlier + i);
            if (eta < 1 && queue.threshold > 0.5) {
                // The round's comparisons no longer hold for the candidates after this one.
                queue.threshold *= eta;
                count = i + 1;
            }
        }
        queue.next += count;
        queue.waiting -= count;
    }
};

/// Which scores exceed a threshold, or all if there is none.
template <class S, class B>
Tensor<bool, B> scores_above(const View<const S, B>& scores, const std::optional<double>& threshold) {
    return (scores > (threshold ? *threshold : 0.0)) | !threshold;
}

/// The candidates that are kept, the best first; of equal scores the first is better. `scores` is a vector, of which
/// those in `mask` compete, and `locate` makes a Candidate from a position in it. `corners` is (boxes, 4).
template <class T, class S, class B, class Locate>
List<Candidate> suppress(const View<const T, B>& corners, const View<const S, B>& scores, const Tensor<bool, B>& mask,
                         const Suppression& rule, Locate locate) {
    List<Candidate> kept;
    if (rule.max_per_item == 0 || rule.max_per_group == 0 || rule.max_candidates == 0)
        return kept;
    const Tensor<Index, B> positions = flatnonzero(mask);
    const Index count = positions.size();
    if (count == 0)
        return kept;
    const Tensor<S, B> values = take(scores, positions, 0, {IndexMode::clip});

    // A few of the best candidates usually fill every item, which saves sorting and comparing the rest.
    const Index share = scores.size() / rule.items;
    const Index group_limit = local::min(share, local::min(rule.max_per_group, rule.max_candidates));
    const Index groups = rule.groups / rule.items;
    const Index room = local::min(rule.max_per_item, group_limit <= share / groups ? groups * group_limit : share);
    for (Index best = 8 * rule.items * room + 256;; best *= 8) {
        best = best < count / 2 ? best : count;
        const Tensor<Index> sorted =
            moved_to<Cpu>(Tensor<Index, B>(take(positions, top_k(values, best).indices, 0, {IndexMode::clip})));
        List<Candidate> candidates(static_cast<std::size_t>(best));
        for (const Index position : sorted)
            candidates.push_back(locate(position));
        GreedyChoice<T, B>::make(corners, candidates, rule);

        List<Index> found;
        found.assign(static_cast<std::size_t>(rule.items), 0);
        kept.truncate(0);
        for (const Candidate& candidate : candidates) {
            if (candidate.is_kept && found.begin()[candidate.position / share]++ < room)
                kept.push_back(candidate);
        }
        if (best == count || static_cast<Index>(kept.size()) == rule.items * room)
            return kept;
    }
}

/// One number of each candidate, on a backend.
template <class B, class Number>
Tensor<Index, B> numbers_of(const List<Candidate*>& candidates, Number number) {
    Tensor<Index> numbers = empty<Index>({candidates.size()});
    Index* next = numbers.data();
    for (const Candidate* candidate : candidates)
        *next++ = number(*candidate);
    return moved_to<B>(std::move(numbers));
}

inline void check_limit(const char* operation, const char* option, Index limit) {
    if (limit < 0)
        fail<ValueError>(operation, ": ", option, " cannot be negative, but it is ", limit);
}

} // namespace WEFT_ABI
} // namespace weft::detail
