// The position in [0, n) that stands in for any position i, under the borders that repeat elements.
// Branches here would multiply the time that a kernel takes to build.

#ifndef INDEX
#define INDEX int
#endif

INDEX wrap(INDEX i, INDEX n) {
    i %= n;
    return i < 0 ? i + n : i;
}

INDEX reflect(INDEX i, INDEX n) {
    i = wrap(i, 2 * n);
    return i < n ? i : 2 * n - 1 - i;
}

INDEX mirror(INDEX i, INDEX n) {
    i = wrap(i, max(2 * n - 2, (INDEX)1));
    return i < n ? i : 2 * n - 2 - i;
}
