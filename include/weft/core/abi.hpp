#pragma once

// The linker keeps one copy of each inline function, whichever flags built it. So every function of weft has the flags
// of its file in its name, and each file runs its own code.
//
//     What                                        Where                   Passes between files of
//     Shape, Tensor, View, elements and errors    the plain namespace     any flags
//     Other public types                          namespace WEFT_ISA      one instruction set
//     Functions, and internal types               namespace WEFT_ABI      the same flags
//
// The member functions of the first two kinds are WEFT_TAGGED, and so are the special members of the first.

#include <weft/core/isa.hpp>
#include <weft/core/platform/system.hpp>

#define WEFT_PASTE_EXPANDED(a, b) a##b
#define WEFT_PASTE(a, b) WEFT_PASTE_EXPANDED(a, b)
#define WEFT_PASTE_FOUR(a, b, c, d) WEFT_PASTE(WEFT_PASTE(a, b), WEFT_PASTE(c, d))
#define WEFT_QUOTE_EXPANDED(a) #a
#define WEFT_QUOTE(a) WEFT_QUOTE_EXPANDED(a)

// 1 for a macro that is defined as 1, and else 0.
#define WEFT_BIT(macro) WEFT_SECOND(WEFT_PASTE(WEFT_BIT_OF_, macro), 0, )
#define WEFT_BIT_OF_1 , 1
#define WEFT_SECOND(...) WEFT_SECOND_EXPANDED(__VA_ARGS__)
#define WEFT_SECOND_EXPANDED(first, second, ...) second

// Four such macros as a hexadecimal digit.
#define WEFT_DIGIT(a, b, c, d)                                                                                         \
    WEFT_PASTE(WEFT_DIGIT_, WEFT_PASTE_FOUR(WEFT_BIT(a), WEFT_BIT(b), WEFT_BIT(c), WEFT_BIT(d)))
#define WEFT_DIGIT_0000 0
#define WEFT_DIGIT_0001 1
#define WEFT_DIGIT_0010 2
#define WEFT_DIGIT_0011 3
#define WEFT_DIGIT_0100 4
#define WEFT_DIGIT_0101 5
#define WEFT_DIGIT_0110 6
#define WEFT_DIGIT_0111 7
#define WEFT_DIGIT_1000 8
#define WEFT_DIGIT_1001 9
#define WEFT_DIGIT_1010 a
#define WEFT_DIGIT_1011 b
#define WEFT_DIGIT_1100 c
#define WEFT_DIGIT_1101 d
#define WEFT_DIGIT_1110 e
#define WEFT_DIGIT_1111 f

// The extensions that a compiler may use unasked.
#if defined(__x86_64__) || defined(__i386__)
#define WEFT_ABI_EXTENSIONS                                                                                            \
    WEFT_PASTE_FOUR(WEFT_PASTE_FOUR(_, WEFT_DIGIT(__SSE3__, __SSSE3__, __SSE4_1__, __SSE4_2__),                        \
                                    WEFT_DIGIT(__SSE4A__, __POPCNT__, __LZCNT__, __MOVBE__),                           \
                                    WEFT_DIGIT(__BMI__, __BMI2__, __TBM__, __APX_F__)),                                \
                    WEFT_PASTE_FOUR(WEFT_DIGIT(__AVX__, __AVX2__, __F16C__, __FMA__),                                  \
                                    WEFT_DIGIT(__FMA4__, __XOP__, __AVXVNNI__, __GFNI__),                              \
                                    WEFT_DIGIT(__AVX512F__, __AVX512BW__, __AVX512DQ__, __AVX512VL__),                 \
                                    WEFT_DIGIT(__AVX512CD__, __AVX512VBMI__, __AVX512VBMI2__, __AVX512VNNI__)),        \
                    WEFT_DIGIT(__AVX512BITALG__, __AVX512VPOPCNTDQ__, __AVX512IFMA__, __AVX512BF16__),                 \
                    WEFT_DIGIT(__AVX512FP16__, __AVX10_2__, __AVXIFMA__, __AVXVNNIINT8__))
#elif defined(__aarch64__) || defined(__arm__)
#define WEFT_ABI_EXTENSIONS                                                                                            \
    WEFT_PASTE(_, WEFT_PASTE_FOUR(                                                                                     \
                      WEFT_DIGIT(__ARM_FEATURE_FMA, __ARM_FEATURE_IDIV, __ARM_FEATURE_ATOMICS, __ARM_FEATURE_RCPC),    \
                      WEFT_DIGIT(__ARM_FEATURE_QRDMX, __ARM_FEATURE_DOTPROD, __ARM_FEATURE_MATMUL_INT8,                \
                                 __ARM_FEATURE_FP16_VECTOR_ARITHMETIC),                                                \
                      WEFT_DIGIT(__ARM_FEATURE_BF16, __ARM_FEATURE_COMPLEX, __ARM_FEATURE_SHA3, __ARM_FEATURE_MOPS),   \
                      WEFT_DIGIT(__ARM_FEATURE_CSSC, __ARM_FEATURE_SVE, __ARM_FEATURE_SVE2, __ARM_FEATURE_FRINT)))
#else
#define WEFT_ABI_EXTENSIONS
#endif

// A pragma of core/hide_macros.hpp may change the compiler's own macros later on.
#if defined(__OPTIMIZE_SIZE__)
#define WEFT_ABI_OPTIMISATION _small_
#elif defined(__OPTIMIZE__) && !defined(__NO_INLINE__)
#define WEFT_ABI_OPTIMISATION _fast_
#else
#define WEFT_ABI_OPTIMISATION _debug_
#endif

#define WEFT_ABI_MODES                                                                                                 \
    WEFT_PASTE_FOUR(WEFT_ABI_OPTIMISATION, WEFT_BIT(WEFT_COMPILED),                                                    \
                    WEFT_DIGIT(__FAST_MATH__, __FINITE_MATH_ONLY__, __ASSOCIATIVE_MATH__, __RECIPROCAL_MATH__),        \
                    WEFT_DIGIT(__NO_SIGNED_ZEROS__, __ROUNDING_MATH__, WEFT_DEBUG_LOOPS, WEFT_EXCEPTIONS))

// cmake/weftDispatch.cmake knows the first of these by its `isa_` and `_types`.
#define WEFT_ISA WEFT_PASTE(WEFT_PASTE_FOUR(isa_, WEFT_ISA_BASE, WEFT_ISA_EXTRAS, WEFT_ISA_DOT), _types)
#define WEFT_ABI WEFT_PASTE_FOUR(abi_, WEFT_ISA_BASE, WEFT_ABI_EXTENSIONS, WEFT_ABI_MODES)

#define WEFT_TAGGED [[gnu::abi_tag(WEFT_QUOTE(WEFT_ABI))]]

// The tag of a namespace extends its name to a user's function that only returns one of its types.
#define WEFT_DECLARE_NAMESPACES(outer)                                                                                 \
    namespace outer {                                                                                                  \
    inline namespace WEFT_ISA __attribute__((abi_tag)) {}                                                              \
    inline namespace WEFT_ABI __attribute__((abi_tag)) {}                                                              \
    }
WEFT_DECLARE_NAMESPACES(weft)
WEFT_DECLARE_NAMESPACES(weft::detail)
WEFT_DECLARE_NAMESPACES(weft::fft)
WEFT_DECLARE_NAMESPACES(weft::image)
WEFT_DECLARE_NAMESPACES(weft::linalg)
WEFT_DECLARE_NAMESPACES(weft::nn)
WEFT_DECLARE_NAMESPACES(weft::opencl)
WEFT_DECLARE_NAMESPACES(weft::random)
#undef WEFT_DECLARE_NAMESPACES
