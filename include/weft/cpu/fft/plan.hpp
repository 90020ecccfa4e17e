#pragma once

// Chooses how lines are transformed. The choice follows from their length and number alone, so a result depends neither
// on the strides of an operand nor on the threads.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/plan_cache.hpp>
#include <weft/cpu/fft/across.hpp>
#include <weft/cpu/fft/along.hpp>
#include <weft/expr/fft/line.hpp>

#include <cstddef>
#include <memory>
#include <optional>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace fourier {

// NOLINTBEGIN(bugprone-unchecked-optional-access): a plan has exactly one of its two methods
template <class T>
class LinePlan {
public:
    using Points = typename Lanes<T>::Points;

    /// Up to this length, whole registers of columns whose prime factors are small are always taken as they lie.
    static constexpr Index settled_columns = 4096;

    /// The plan for so many lines, which lie side by side if they are `columns`.
    WEFT_PLANNING static std::shared_ptr<const LinePlan> of(const Line& line, Index lines, bool columns) {
        const Index filled = local::min(lines, Lanes<T>::count);
        const Index variant =
            32 * filled + Index{sizeof(T)} * 2 + (columns ? 4 : 0) + (line.is_real ? 2 : 0) + (line.is_inverse ? 1 : 0);
        return PlanCache<>::of_host().get<LinePlan>({line.length, variant}, [&] {
            const std::shared_ptr<const LinePlan> plan = std::make_shared<const LinePlan>(line, filled, columns);
            return PlanCache<>::Entry{plan, plan->along_ ? plan->along_->bytes() : plan->across_->bytes()};
        });
    }

    WEFT_PLANNING LinePlan(const Line& line, Index filled, bool columns)
        : gain_(line.reads_reals() && line.is_packed() ? 0.5 : 1) {
        const Index points = line.points();
        const Split split = points < AlongLine<T>::fewest_points ? Split{} : AlongLine<T>::split_of(points);
        if (points <= most_across && rough_part(points, LaneTransform<T>::greatest_prime) == 1) {
            const double moves = columns ? 4 : 10;
            const double cost =
                static_cast<double>(points) * (LaneTransform<T>::cost(points) + moves) / static_cast<double>(filled);
            const double transposing = columns ? 16 * static_cast<double>(points) / Lanes<T>::count : 0;
            const bool is_settled =
                columns && filled == Lanes<T>::count && points <= settled_columns && rough_part(points, 13) == 1;
            if (is_settled || cost <= split.cost + transposing) {
                across_.emplace(line);
                takes_columns_ = columns;
                return;
            }
        }
        along_.emplace(line, split);
    }

    /// Whether `run` takes lines that lie side by side. Otherwise each line is contiguous.
    [[nodiscard]] bool takes_columns() const { return takes_columns_; }
    /// How many lines it transforms at once.
    [[nodiscard]] Index unit() const { return across_ ? Lanes<T>::count : 1; }

    [[nodiscard]] const char* method() const {
        return across_ ? "one line in each lane" : along_->convolves() ? "Bluestein's algorithm" : "four steps";
    }

    [[nodiscard]] Index scratch_bytes(int threads) const {
        return (across_ ? across_->scratch_points() : along_->scratch_points(threads)) * Index{sizeof(Points)};
    }

    /// Lines may be transformed in place. Several threads share the work of each long line.
    void run(Rows<T> to, Rows<const T> from, Index lines, double scale, std::byte* scratch, int threads) const {
        Points* const points = reinterpret_cast<Points*>(scratch);
        const T factor = static_cast<T>(scale * gain_);
        if (takes_columns_)
            return across_->run_columns(to, from, lines, factor, points);
        if (across_)
            return across_->run_rows(to, from, lines, factor, points);
        to.ahead = to.pitch;
        from.ahead = from.pitch;
        for (Index line = 0; line < lines; ++line)
            along_->run(to.from(line, 0), from.from(line, 0), factor, points, threads);
    }

private:
    static constexpr Index most_across = 16384;

    double gain_;
    bool takes_columns_ = false;
    std::optional<AcrossLines<T>> across_;
    std::optional<AlongLine<T>> along_;
};
// NOLINTEND(bugprone-unchecked-optional-access)

} // namespace fourier
} // namespace WEFT_ABI
} // namespace weft::detail
