// Compiled twice without optimisation, for two instruction sets, with WEFT_TEST_UNIT naming the entry point of each.

#include <weft/weft.hpp>

#include <string>

namespace {

weft::Tensor<float> make_tensor() {
    return weft::arange(100.0F);
}

} // namespace

/// What `explain` says about a statement, if that statement gives the right result.
std::string WEFT_TEST_UNIT() { // NOLINT(readability-identifier-naming)
    const auto doubled = make_tensor() * 2;
    const weft::Tensor<float> result = doubled;
    for (int i = 0; i < 100; ++i) {
        if (result(i) != static_cast<float>(2 * i))
            return "a wrong result";
    }
    return weft::explain(doubled);
}
