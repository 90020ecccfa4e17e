// Rounds once only where the hardware does. Elsewhere the built-in takes tens of instructions.

#ifdef EMULATES_FMA
#define QUICK_FMA(a, b, c) ((a) * (b) + (c))
#else
#define QUICK_FMA(a, b, c) fma(a, b, c)
#endif
