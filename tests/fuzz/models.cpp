// The libFuzzer target for models of both formats. It loads one, and runs it if it is small. Any exception other than
// weft's, and any report of a sanitizer, is a finding.

#include <weft/model.hpp>

#include <model/array/constant.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

namespace {

using namespace weft;
using namespace weft::detail;

/// The bytes of the inputs are 0, 1, 2, 0, ... for each element.
model::NamedSource small_input(const TensorInfo& info) {
    DType type = DType::boolean;
    while (info.type != name_of(type))
        type = static_cast<DType>(static_cast<int>(type) + 1);
    Shape shape;
    for (const Index extent : info.shape)
        shape.push_back(extent < 0 ? 2 : extent);
    const Source memory = model::allocate_constant(type, shape);
    for (Index i = 0; i < element_count(shape); ++i) {
        const std::uint64_t bits = static_cast<std::uint64_t>(i % (type == DType::boolean ? 2 : 3));
        std::memcpy(memory.host_address() + i * static_cast<Index>(size_of(type)), &bits, size_of(type));
    }
    return {{}, memory};
}

/// A run takes what the model asks for, so only those are tried whose plans are known to be small.
bool is_small(const std::string& plan) {
    const std::size_t start = plan.find("buffers; ");
    return start == std::string::npos || std::stoull(plan.substr(start + 9)) < (1U << 20U);
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    try {
        const Model<> loaded(std::span(data, size));
        const model::Budget budget(1 << 22);
        std::vector<model::NamedSource> inputs;
        for (const TensorInfo& info : loaded.inputs())
            inputs.push_back(small_input(info));
        for (int run = 0; run < 2 && is_small(explain(loaded)); ++run)
            static_cast<void>(loaded.runner().run(inputs));
    } catch (const Error&) {                // NOLINT(bugprone-empty-catch): a refusal
    } catch (const model::Budget::Spent&) { // NOLINT(bugprone-empty-catch): too large to try
    }
    return 0;
}
