#pragma once

// The statements of the expression table, as each library is asked for them.

#include <cstdint>
#include <functional>

namespace table {

enum class Row : std::uint8_t {
    multiply_add,     ///< out = a * b + c
    gelu,             ///< out = the tanh form of GELU of a
    column_broadcast, ///< out = a + a column, which is the start of b
    slices,           ///< out, one row and column smaller, = a[1:, 1:] + b[:-1, :-1]
    transposed_add,   ///< out = a + transpose(b)
    column_sums,      ///< out, one row, = the sum of a over axis 0
    softmax,          ///< out = the softmax of each row of a
    layer_norm,       ///< out = each row of a, normalised, times the start of b, plus the start of c
    saturating_add    ///< out = a + b, as saturating bytes
};

/// Row-major matrices of floats, or of bytes for the last row. All are aligned to 64 bytes.
struct Data {
    std::int64_t rows;
    std::int64_t columns;
    void* a;
    void* b;
    void* c;
    void* out;
};

inline constexpr float epsilon = 1e-5F;

using Statement = std::function<void()>;

Statement by_hand(Row row, const Data& data);
Statement with_eigen_array(Row row, const Data& data);
Statement with_eigen_tensor(Row row, const Data& data);
Statement with_xtensor(Row row, const Data& data);

} // namespace table
