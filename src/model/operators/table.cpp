// The one table of operators, for both formats and both backends.

#include <model/operators/operator.hpp>

#include <string_view>
#include <unordered_map>

namespace weft::detail::model {

// clang-format off
#define WEFT_FAMILIES(X) \
    X(activation) \
    X(algebra) \
    X(arithmetic) \
    X(attention) \
    X(control) \
    X(detection) \
    X(fourier) \
    X(gather) \
    X(generator) \
    X(linear_attention) \
    X(microsoft_attention) \
    X(norm) \
    X(packing) \
    X(pool) \
    X(product) \
    X(quantization) \
    X(quantized) \
    X(random) \
    X(recognised) \
    X(recurrent) \
    X(reduction) \
    X(resize) \
    X(sampling) \
    X(sequence) \
    X(shape) \
    X(tflite)
// clang-format on

#define WEFT_DECLARE(family) Operators family##_operators();
WEFT_FAMILIES(WEFT_DECLARE)

const Operator* find_operator(std::string_view type) {
    using Table = std::unordered_map<std::string_view, Operator>;
    // It is never destroyed, so a model may outlive `main`.
    static const Table* const table = [] {
        Table* const all = new Table;
#define WEFT_NAME(family) &family##_operators,
        for (Operators (*const family)() : {WEFT_FAMILIES(WEFT_NAME)}) {
            for (const Operator& row : family()) {
                if (row.type != nullptr)
                    all->emplace(row.type, row);
            }
        }
        return all;
    }();
    const Table::const_iterator found = table->find(type);
    if (found == table->end() && !has_every_part)
        refuse_unselected({"operator", type});
    if (found == table->end())
        return nullptr;
    note_use({"operator", type});
    return &found->second;
}

} // namespace weft::detail::model
