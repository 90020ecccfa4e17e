// Starts a 32-bit Cortex-A on QEMU's board `virt`. Newlib does the rest, and prints and exits through semihosting.

#include <array>
#include <cstdint>
#include <cstdio>

#if defined(__arm__)

#include <malloc.h>

// The floating-point unit is off after a reset, and the C library may use it at once.
__asm__(R"(
    .pushsection .text.reset, "ax"
    .arm
    .global reset
    .type reset, %function
reset:
    mov r0, #0xf00000
    mcr p15, 0, r0, c1, c0, 2
    isb
    mov r0, #0x40000000
    vmsr fpexc, r0
    ldr pc, =_start
    .ltorg
    .thumb
    .popsection
)");

namespace {

alignas(16384) std::array<std::uint32_t, 4096> sections;

/// Vector code loads from any address, which only memory that the MMU calls normal allows.
[[gnu::constructor(101)]] void map_memory() {
    constexpr std::uint32_t first_of_ram = 0x400;
    constexpr std::uint32_t device = 0xc16;
    constexpr std::uint32_t cached = 0x1c0e;
    for (std::uint32_t number = 0; number < sections.size(); ++number)
        sections[number] = number << 20U | (number < first_of_ram ? device : cached);
    constexpr std::uint32_t mmu_and_caches = 0x1005;
    __asm__ volatile("dsb; mcr p15, 0, %0, c2, c0, 0; mcr p15, 0, %1, c3, c0, 0; isb;"
                     "mrc p15, 0, r0, c1, c0, 0; orr r0, r0, %2; mcr p15, 0, r0, c1, c0, 0; isb"
                     :
                     : "r"(sections.data()), "r"(1), "r"(mmu_and_caches)
                     : "r0", "memory");
}

[[gnu::destructor]] void report_heap() {
    std::printf("heap: %u bytes\n", static_cast<unsigned>(mallinfo().arena));
}

} // namespace

#endif
