// Elementwise statements over stepped, reversed, transposed, broadcast and overlapping views.

#include "differential/family.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace test::maps {
namespace {

/// Checks `target = a + 2 * b + c` or `target = a`, where `a` may share memory with the target, `b` is its neighbour
/// as one channel is another's, and `c` has another element size. Every element around the target must survive.
template <class T, class B>
void check_map(Trial& trial) {
    const Dims shape = trial.shape(trial.size(trial.one_in(5) && !stays_small() ? 20'000 : 1500, 200'000));
    const Placement target = trial.placement(shape);
    const Placement a = trial.one_in(6) ? target : trial.placement(random_broadcast(trial, shape));
    const Placement c = trial.placement(random_broadcast(trial, shape));
    Placement b = a;
    const std::int64_t shift = trial.between(0, 3);
    b.offset += shift;
    const bool shares_memory = trial.one_in(3);
    const bool only_copies = trial.one_in(4);

    Array expected = trial.noise({std::max(target.end, shares_memory ? a.end + shift : 0)}, 0, 30);
    const Array flat = shares_memory ? expected : trial.noise({a.end + shift}, 0, 30);
    const Array flat_bytes = trial.noise({c.end}, 0, 30);
    const Buffer<T, B> written = trial.buffer<T, B>(expected);
    const Buffer<T, B> read = shares_memory ? written : trial.buffer<T, B>(flat);
    const Buffer<std::uint8_t, B> bytes = trial.buffer<std::uint8_t, B>(flat_bytes);
    if (only_copies)
        written.view(target) = read.view(a);
    else
        written.view(target) = read.view(a) + 2 * read.view(b) + bytes.view(c);

    const Array x = a.read(flat);
    const Array y = b.read(flat);
    const Array z = c.read(flat_bytes);
    const auto sum = [&](const Dims& index) { return x.at(index) + 2 * y.at(index) + z.at(index); };
    target.write(expected, only_copies ? x : generate(shape, sum));
    trial.check(only_copies ? "a copy" : "a + 2 * b + c", written.contents(), expected);
}

} // namespace

DIFFERENTIAL_TEST_CASE("maps", 400, 12) {
    const std::array types{check_map<std::uint8_t, B>, check_map<std::int16_t, B>, check_map<float, B>,
                           check_map<std::int64_t, B>};
    types[trial.turn(types.size())](trial);
}

// This program is compiled with NDEBUG.
BACKEND_TEST_CASE("shapes are checked in a release build") {
    const wf::Tensor<float, B> a = wf::empty<float, B>({2, 3});
    CHECK_ERROR(wf::ShapeError, "add: cannot broadcast (2, 3) with (4,)", a + wf::empty<float, B>({4}));
}

#if defined(WEFT_TEST_OPENCL)
OPENCL_TEST_CASE("a transposition in the patches that a GPU gets") {
    const AsOnGpu as_on_gpu;
    const Array a = iota({3, 70, 37});
    const wf::Tensor<float, wf::OpenCL> x = tensor<float, wf::OpenCL>(a);
    CHECK(contains(wf::explain(transpose(x, {2, 0, 1}) + 1), "each 4 x 4 elements"));
    CHECK_ELEMENTS(transpose(x, {2, 0, 1}) + 1,
                   generate({37, 3, 70}, [&](const Dims& at) { return a.at({at[1], at[2], at[0]}) + 1; }));
}
#endif

} // namespace test::maps
