// Built with AddressSanitizer, whose check for use after return moves frames off the stack. GCC then takes the arrays
// below for more aligned than they are.

#include <weft/cpu/simd/vector.hpp>

#include <array>
#include <cstddef>
#include <utility>

namespace simd = weft::detail::simd;

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the sanitizer's name
extern "C" const char* __asan_default_options() {
    return "detect_stack_use_after_return=1:detect_leaks=0";
}

namespace {

/// Each `Spare` gives the frame another layout.
template <std::size_t Spare>
[[gnu::noinline]] bool stores_on_the_stack(const std::array<int, 16>& numbers) {
    std::array<std::byte, simd::register_bytes> bytes;
    std::array<std::byte, Spare> spare;
    int small = 0;
    simd::store(bytes.data(), -simd::load<simd::Vector<int>>(reinterpret_cast<const std::byte*>(numbers.data())));
    __asm__ volatile("" : : "r"(bytes.data()), "r"(spare.data()), "r"(&small) : "memory");
    return simd::load<int>(bytes.data()) == -numbers[0];
}

template <std::size_t... I>
bool all_store(const std::array<int, 16>& numbers, std::index_sequence<I...> /*layouts*/) {
    return (stores_on_the_stack<32 * I + 8>(numbers) && ...);
}

} // namespace

int main(int count, char** /*arguments*/) {
    return all_store({count}, std::make_index_sequence<8>()) ? 0 : 1;
}
