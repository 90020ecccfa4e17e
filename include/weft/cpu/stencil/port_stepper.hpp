#pragma once

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/list.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Moves the ports of a kernel from one row to the next, a register of them at a time. A line takes only a hundred
/// nanoseconds or so, and working out its addresses afresh would add a tenth to that.
class PortStepper {
public:
    /// No port moves at first. The array of them must have room for a whole number of registers.
    explicit PortStepper(std::size_t ports) : groups_(ports / lanes + 1) {
        while (groups_.size() * lanes < ports)
            groups_.push_back({});
    }

    void through_memory(std::size_t port, Index pitch) {
        groups_[port / lanes].step[port % lanes] = static_cast<Address>(pitch);
    }

    void through_line_buffer(std::size_t port, const std::byte* start, Index lines, Index line_bytes) {
        Group& group = groups_[port / lanes];
        group.step[port % lanes] = static_cast<Address>(line_bytes);
        group.start[port % lanes] = reinterpret_cast<std::uintptr_t>(start);
        group.length[port % lanes] = static_cast<Address>(lines * line_bytes);
    }

    void advance(std::byte** ports) const {
        std::byte* place = reinterpret_cast<std::byte*>(ports);
        for (const Group& group : groups_) {
            const Addresses next = simd::load<Addresses>(place) + group.step;
            simd::store(place, next - group.start >= group.length ? next - group.length : next);
            place += sizeof(Addresses);
        }
    }

private:
    using Address = unsigned_t<sizeof(std::byte*)>;
    using Addresses = simd::Vector<Address>;
    static constexpr std::size_t lanes = simd::lane_count<Addresses>;

    struct Group {
        Addresses step{};
        Addresses start{};
        Addresses length{};
    };

    List<Group> groups_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
