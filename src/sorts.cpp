// Sorts, selections and searches.

#include <weft/cpu/compiled/entries.hpp>
#include <weft/cpu/planners.hpp>
#include <weft/cpu/sort/sorter.hpp>

#include <array>
#include <bit>
#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu::core {

namespace {

template <std::size_t Size, class Key = unsigned_t<Size>>
constexpr SortFunctions functions_for{&Sorter<Cpu>::sort<Key>, &Sorter<Cpu>::rank<Key>, &Sorter<Cpu>::middles<Key>,
                                      &Sorter<Cpu>::search<Key>};

constexpr std::array<SortFunctions, 4> sorters{functions_for<1>, functions_for<2>, functions_for<4>, functions_for<8>};

} // namespace

const SortFunctions& sorter(std::size_t key_size) {
    return sorters[static_cast<std::size_t>(std::countr_zero(key_size))];
}

} // namespace cpu::core
} // namespace WEFT_ABI
} // namespace weft::detail
