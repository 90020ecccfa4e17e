#include "support/backends.hpp"

#include <cstddef>
#include <string>
#include <thread>
#include <vector>

BACKEND_TEST_CASE("many threads may read the same tensors and expressions, and write different ones") {
    const test::Threads threads(3);
    const test::Dims shape{500, 600};
    const auto a = test::tensor<int, B>(test::iota(shape));
    const auto shared = wf::stencil<0, 1>([](auto w) { return w(0, 1); }, {.border = wf::Border::wrap}, a);

    std::vector<std::string> failures(8);
    std::vector<std::thread> callers;
    callers.reserve(failures.size());
    for (std::size_t i = 0; i < failures.size(); ++i) {
        callers.emplace_back([&, i] {
            const int own = static_cast<int>(i);
            try {
                wf::Tensor<int, B> sum = shared + own;
                for (int round = 0; round < 20; ++round)
                    sum += own;
                const auto expected = [&](const test::Dims& at) { return at[0] * 600 + (at[1] + 1) % 600 + 21 * own; };
                failures[i] = test::difference(sum, test::generate(shape, expected));
            } catch (const wf::Error& error) {
                failures[i] = error.what();
            }
        });
    }
    for (std::thread& caller : callers)
        caller.join();
    CHECK(failures == std::vector<std::string>(8));
}
