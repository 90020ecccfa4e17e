#pragma once

#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>

#include <array>
#include <cstddef>

namespace weft::detail::inline WEFT_ISA {
namespace cpu {

/// Fetches the next row of a pass in portions, between the stages of this one. Only the first and last stages touch
/// memory, so the hardware's own prefetcher would sit idle while the others compute.
class Prefetcher {
public:
    void clear() { count_ = next_ = 0, lines_ = 0; }

    void add(const std::byte* start, Index bytes) {
        if (count_ == stretches_.size() || lines_ > most_lines)
            return;
        stretches_[count_++] = {start, divide_up(bytes, line_bytes)};
        lines_ += divide_up(bytes, line_bytes);
    }

    /// Fetches one of the `portions` that are left.
    void fetch(std::size_t portions) {
        Index quota = static_cast<unsigned>(lines_) / static_cast<unsigned>(portions);
        lines_ -= quota;
        while (quota > 0) {
            Stretch& stretch = stretches_[next_];
            const Index lines = quota < stretch.lines ? quota : stretch.lines;
            for (Index line = 0; line < lines; ++line)
                __builtin_prefetch(stretch.start + line * line_bytes, 0, 2);
            quota -= lines;
            stretch.lines -= lines;
            if (stretch.lines == 0)
                ++next_;
            else
                stretch.start += lines * line_bytes;
        }
    }

private:
    static constexpr Index line_bytes = 64;
    static constexpr Index most_lines = 1024;

    struct Stretch {
        const std::byte* start;
        Index lines;
    };

    std::array<Stretch, 8> stretches_{};
    std::size_t count_ = 0;
    std::size_t next_ = 0;
    Index lines_ = 0;
};

} // namespace cpu
} // namespace weft::detail::inline WEFT_ISA
