// Hides the macros of windows.h and Xlib.h, and Clang's fast-math flags, from weft and its dependencies. Every public
// header includes this first and restore_macros.hpp last, so neither has an include guard.

#if defined(__clang__) && (defined(__x86_64__) || (defined(__aarch64__) && __clang_major__ >= 16))
#pragma float_control(precise, on, push)
#endif

#include <weft/core/abi.hpp>

// With the compiled core, what is left of weft in a file is mostly its formulas' loops, so GCC optimises it in a debug
// build too. Clang has no such pragma.
#if defined(WEFT_COMPILED) && !defined(__clang__)
#pragma GCC push_options
#if !defined(__OPTIMIZE__) && !defined(WEFT_DEBUG_LOOPS)
#pragma GCC optimize("O2", "inline")
#endif
#endif

#pragma push_macro("min")
#undef min
#pragma push_macro("max")
#undef max
#pragma push_macro("None")
#undef None
#pragma push_macro("Bool")
#undef Bool
#pragma push_macro("Status")
#undef Status
#pragma push_macro("Success")
#undef Success
#pragma push_macro("Always")
#undef Always
#pragma push_macro("True")
#undef True
#pragma push_macro("False")
#undef False
#pragma push_macro("Complex")
#undef Complex
#pragma push_macro("Above")
#undef Above
#pragma push_macro("Below")
#undef Below
