#pragma once

// Notices that a step has changed the result of a recorded statement through `a(y, x)`. A recording would lose that
// change, and the operator cannot report it, since it is the body of users' inner loops.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/source.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::detail {
inline namespace WEFT_ABI {

/// It reads each contiguous result twice: after it is written, and before recorded work may write it again.
class WriteWatch {
public:
    /// The memory must stay until the target is released.
    void watch(const Source& target) {
        if (target.layout.dense_size() > 0)
            results_.push_back({bytes_of(target), checksum(bytes_of(target))});
    }

    /// Stops watching the results that a target overlaps.
    void release(const Source& target) {
        const Bytes written = bytes_of(target);
        std::size_t kept = 0;
        for (const Result& result : results_) {
            if (result.bytes.end <= written.begin || written.end <= result.bytes.begin)
                results_[kept++] = result;
            else
                check(result);
        }
        results_.truncate(kept);
    }

    void release_all() {
        for (const Result& result : results_)
            check(result);
        results_.truncate(0);
    }

    /// Whether any result had changed when it was released.
    [[nodiscard]] bool has_seen_write() const { return has_seen_write_; }

private:
    struct Bytes {
        const std::byte* begin;
        const std::byte* end;
    };

    struct Result {
        Bytes bytes;
        std::uint64_t checksum;
    };

    static Bytes bytes_of(const Source& target) {
        if (target.layout.dense_size() == 0)
            return {};
        const std::byte* const memory = static_cast<const std::byte*>(target.storage().handle);
        const Interval range = footprint(target.layout);
        const Index size = static_cast<Index>(size_of(target.type));
        return {memory + range.begin * size, memory + range.end * size};
    }

    static std::uint64_t checksum(Bytes bytes) {
        std::uint64_t state = 0;
        const auto include = [&](const std::byte* first, std::size_t count) {
            std::uint64_t word = 0;
            std::memcpy(&word, first, count);
            state = (state ^ state >> 29U ^ word) * 0x9e3779b97f4a7c15U;
        };
        for (; bytes.end - bytes.begin >= 8; bytes.begin += 8)
            include(bytes.begin, 8);
        include(bytes.begin, static_cast<std::size_t>(bytes.end - bytes.begin));
        return state;
    }

    void check(const Result& result) { has_seen_write_ = has_seen_write_ || checksum(result.bytes) != result.checksum; }

    List<Result> results_;
    bool has_seen_write_ = false;
};

} // namespace WEFT_ABI
} // namespace weft::detail
