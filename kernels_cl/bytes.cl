// One of the four bytes of a word. NVIDIA's compiler takes two instructions for the plain form, where one will do.

int byte_of(uint word, int number) {
#ifdef __NV_CL_C_VERSION
    int byte;
    __asm__("prmt.b32 %0, %1, 0, %2;" : "=r"(byte) : "r"(word), "r"(0x4440 + number));
    return byte;
#else
    return word >> 8 * number & 255;
#endif
}
