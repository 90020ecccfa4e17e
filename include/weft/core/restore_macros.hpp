// Undoes hide_macros.hpp.

#if defined(__clang__) && (defined(__x86_64__) || (defined(__aarch64__) && __clang_major__ >= 16))
#pragma float_control(pop)
#endif

#pragma pop_macro("min")
#pragma pop_macro("max")
#pragma pop_macro("None")
#pragma pop_macro("Bool")
#pragma pop_macro("Status")
#pragma pop_macro("Success")
#pragma pop_macro("Always")
#pragma pop_macro("True")
#pragma pop_macro("False")
#pragma pop_macro("Complex")
#pragma pop_macro("Above")
#pragma pop_macro("Below")

#if defined(WEFT_COMPILED) && !defined(__clang__)
#pragma GCC pop_options
#endif
