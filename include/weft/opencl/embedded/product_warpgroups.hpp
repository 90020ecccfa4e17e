#pragma once

// Generated from kernels_cl/product_warpgroups.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* product_warpgroups_cl = R"cl(
// Follows product_stages.cl. Multiplies half or bfloat16 with wgmma, which only compute capability 9.0 has. It reads
// both operands from local memory while the work-items go on to copy a later step. A warpgroup of four warps sums 64
// whole rows of the tile. STEP is 64, so that a row of a buffer is a panel of 128 bytes.

#if IS_BFLOAT
#define OPERAND_TYPES ".bf16.bf16"
#else
#define OPERAND_TYPES ".f16.f16"
#endif

// An instruction names all of a work-item's sums. These apply F to the octal number of each 8 columns.
#define EIGHT(F, AND, high)                                                                             \
    F(0##high##0) AND() F(0##high##1) AND() F(0##high##2) AND() F(0##high##3) AND() F(0##high##4) AND() \
    F(0##high##5) AND() F(0##high##6) AND() F(0##high##7)
#if TILE_COLUMNS == 64
#define SHAPE "m64n64k16"
#define EACH_FRAGMENT(F, AND) EIGHT(F, AND, 0)
#elif TILE_COLUMNS == 128
#define SHAPE "m64n128k16"
#define EACH_FRAGMENT(F, AND) EIGHT(F, AND, 0) AND() EIGHT(F, AND, 1)
#else
#define SHAPE "m64n256k16"
#define EACH_FRAGMENT(F, AND) EIGHT(F, AND, 0) AND() EIGHT(F, AND, 1) AND() EIGHT(F, AND, 2) AND() EIGHT(F, AND, 3)
#endif
#define COMMA() ,
#define QUOTED_COMMA() ", "
#define NAMES(j) "%[a" #j "], %[b" #j "], %[c" #j "], %[d" #j "]"
#define REGISTERS(j) [a##j] "+f"(sums[j][0]), [b##j] "+f"(sums[j][1]), [c##j] "+f"(sums[j][2]), [d##j] "+f"(sums[j][3])

// The matrix descriptor of an operand from a line and a position of K on. It holds, in units of 16 bytes, the address,
// the distance between panels and that between groups of 8 rows. The top bits choose the permutation of `slot_of`.
INLINE ulong descriptor_of(uint buffer, uint line, uint k, uint lines, bool along_k) {
    const uint start = (buffer + slot_of(line, k, lines, along_k)) / 16 % (1 << 14);
    return upsample(1u << 30 | 1024 / 16, (uint)(STEP * 128 / 16) << 16 | start);
}

// Starts to add the products of a step.
INLINE void start_step(Fragments sums, uint buffer, uint down) {
    __asm__ volatile("wgmma.fence.sync.aligned;" ::: "memory");
    UNROLL for (int k = 0; k < STEP; k += 16) {
        __asm__ volatile("wgmma.mma_async.sync.aligned." SHAPE ".f32" OPERAND_TYPES
                         " {" EACH_FRAGMENT(NAMES, QUOTED_COMMA) "}, %[left], %[right], 1, 1, 1,"
                         " %[turns_left], %[turns_right];"
                         : EACH_FRAGMENT(REGISTERS, COMMA)
                         : [left] "l"(descriptor_of(buffer, down, k, TILE_ROWS, LEFT_ALONG_K)),
                           [right] "l"(descriptor_of(buffer + LEFT_BYTES, 0, k, TILE_COLUMNS, RIGHT_ALONG_K)),
                           [turns_left] "n"(!LEFT_ALONG_K), [turns_right] "n"(!RIGHT_ALONG_K));
    }
    __asm__ volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits, in a warpgroup, for the products of all steps but the latest few.
#define AWAIT_PRODUCTS_BUT(steps) \
    __asm__ volatile("wgmma.wait_group.sync.aligned " #steps ";" : EACH_FRAGMENT(REGISTERS, COMMA)::"memory")

#define AHEAD (STAGES - 1)

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void weft(PARAMETERS) {
    // The hardware permutes the chunks by the bits of their addresses. Only sm_90a allows an array beyond 48 KB.
    local float4 memory[STAGES * BUFFER_BYTES / 16] __attribute__((aligned(1024)));
    const uint buffers = (uint)(ulong)memory;
    const Tile tile = tile_of(&g, get_group_id(0));
    Loader loader;
    start_loader(&loader, g, tile);

    const uint warp = get_local_id(0) / 32;
    Fragments sums = {0};
    UNROLL for (int stage = 0; stage < AHEAD; ++stage)
        fetch(buffers + stage * BUFFER_BYTES, &loader, left, right, g, tile.begin + stage * STEP, tile.end);
    uint current = 0, spent = AHEAD * BUFFER_BYTES;
#pragma unroll 1
    for (INDEX k = tile.begin; k < tile.end; k += STEP) {
        // The fence shows the copies to the tensor cores.
        __asm__ volatile("cp.async.wait_group %0; fence.proxy.async.shared::cta;" ::"n"(AHEAD - 1) : "memory");
        barrier(CLK_LOCAL_MEM_FENCE);
        start_step(sums, buffers + current, warp / 4 * 64);
        // The buffer of the step before is free once every warpgroup has its products.
        AWAIT_PRODUCTS_BUT(1);
        barrier(CLK_LOCAL_MEM_FENCE);
        fetch(buffers + spent, &loader, left, right, g, k + AHEAD * STEP, tile.end);
        current = current == (STAGES - 1) * BUFFER_BYTES ? 0 : current + BUFFER_BYTES;
        spent = spent == (STAGES - 1) * BUFFER_BYTES ? 0 : spent + BUFFER_BYTES;
    }
    AWAIT_PRODUCTS_BUT(0);
    AWAIT_ALL_BUT(0);
    finish_warp(&g, tile.matrix, tile.row + 16 * warp, tile.column, &sums, (local SUM*)memory + warp * 16 * BAND_PITCH,
                get_local_id(0) % 32 EPILOGUE_ARGUMENTS);
}
)cl";

} // namespace weft::detail::embedded
