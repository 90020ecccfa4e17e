#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/io/host.hpp>

#include <string>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
struct NamedTensorAccess;
} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ISA {

/// A name and an expression from any backend, for `save_npz` and `save_safetensors`. Contiguous host memory is shared
/// with it, and anything else is evaluated to the host eagerly.
class NamedTensor {
public:
    template <Expression E>
    WEFT_TAGGED NamedTensor(std::string name, const E& expression)
        : name_(std::move(name)), host_(detail::to_host(expression)) {}

    /// From an element of a map.
    template <class Name, Expression E>
    WEFT_TAGGED NamedTensor(const std::pair<Name, E>& named) : NamedTensor(std::string(named.first), named.second) {}

private:
    friend detail::NamedTensorAccess;

    std::string name_;
    detail::Source host_;
};

} // namespace WEFT_ISA
} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

struct NamedTensorAccess {
    static const std::string& name(const NamedTensor& tensor) { return tensor.name_; }
    static const Source& host(const NamedTensor& tensor) { return tensor.host_; }
};

} // namespace WEFT_ABI
} // namespace weft::detail
