#pragma once

// Works round a fault of GCC's AddressSanitizer on AVX-512.
//
// GCC infers from a local variable's place in the frame that it is aligned to 64 bytes. But the check for use after
// return moves the frame, and aligns it only as its variables declare. An aligned move of such a variable then faults,
// in any function, even where it only copies a struct. So the assembler is told to encode these moves as unaligned
// ones, which do the same work and leave every check of the sanitizer in place.

#if defined(__SANITIZE_ADDRESS__) && defined(__AVX512F__) && !defined(__clang__)
__asm__(R"(
.ifndef .Lweft_unaligned_moves
.set .Lweft_unaligned_moves, 1
.macro vmovaps operands:vararg
    vmovups \operands
.endm
.macro vmovapd operands:vararg
    vmovupd \operands
.endm
.macro vmovdqa32 operands:vararg
    vmovdqu32 \operands
.endm
.macro vmovdqa64 operands:vararg
    vmovdqu64 \operands
.endm
.endif
)");
#endif
