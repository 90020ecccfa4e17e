#pragma once

// What weft::model defines, without types or backends. These names are the same whatever the flags of a file.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/source.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// `half` lets a device store the operands of matrix products and convolutions as `half`. Sums stay `float`, and so do
/// the model's inputs and outputs. The CPU always computes in full precision.
enum class Precision : std::uint8_t { full, half };

/// An input or an output of a model, as its file declares it.
struct TensorInfo {
    std::string name;
    std::string alias{};                   ///< its name in a TFLite signature, which is accepted too
    std::string type{};                    ///< "float", "int8" and so on; empty if the file does not say
    Shape shape{};                         ///< with -1 for an unknown extent
    std::vector<std::string> axis_names{}; ///< one for each axis; empty where there is no name
    bool has_shape = false;                ///< false if even the number of axes is unknown
    float scale = 0;                       ///< of a quantised TFLite tensor, and else 0
    std::int32_t zero_point = 0;
};

} // namespace weft

namespace weft::detail::model {

class Device;
class Session;
struct Operation;

const Device& cpu_device();
const Device& opencl_device();

/// As in "float (batch, 3, 224, 224)".
std::string describe(const TensorInfo& tensor);

/// A tensor of a model, which an empty name leaves to its position.
struct NamedSource {
    std::string_view name;
    Source source;
};

using SourceList = std::vector<Source, Recycled<Source>>;

/// One call of a user's operator.
struct UserCall {
    const Operation* operation;
    std::span<const Source> inputs; ///< those that are there
    std::vector<Source> outputs{};

    [[nodiscard]] std::size_t input_count() const;
    [[nodiscard]] bool has_input(std::size_t position) const;
    [[nodiscard]] const Source& input(std::size_t position, DType type) const;
    /// Each is empty if the attribute is not there.
    [[nodiscard]] std::vector<std::int64_t> integers(std::string_view name) const;
    [[nodiscard]] std::vector<double> reals(std::string_view name) const;
    [[nodiscard]] std::vector<std::string> texts(std::string_view name) const;
};

struct Settings {
    const Device* device;
    Precision precision = Precision::full;
    std::map<std::string, std::function<void(UserCall&)>> operators{};
};

/// While it lives, it collects the parts of the runtime that this thread's models use as they load and plan.
class PartLog {
public:
    PartLog();
    PartLog(const PartLog&) = delete;
    PartLog& operator=(const PartLog&) = delete;
    ~PartLog();

    /// A selection for `weft_add_model_library`.
    [[nodiscard]] std::string text() const;

    std::vector<std::string> lines; ///< sorted

private:
    PartLog* outer_;
};

/// One entry of a loaded model. Copies share the model.
class Runner {
public:
    Runner(const std::filesystem::path& path, Settings settings);
    Runner(std::span<const std::byte> bytes, Settings settings);

    [[nodiscard]] const std::vector<TensorInfo>& inputs() const;
    [[nodiscard]] const std::vector<TensorInfo>& outputs() const;
    [[nodiscard]] std::vector<std::string> signatures() const;
    [[nodiscard]] Runner signature(std::string_view name) const;

    /// The outputs in order.
    [[nodiscard]] SourceList run(std::span<const NamedSource> given) const;
    void reset_state() const;
    [[nodiscard]] std::string explain() const;
    [[nodiscard]] std::int64_t peak_bytes() const;

    /// The position of an output. Throws ValueError, which lists the names.
    [[nodiscard]] std::size_t find_output(std::string_view name) const;
    /// Throws ValueError unless there is such an output, with this type.
    void check_output(std::span<const Source> results, std::size_t position, DType type) const;

private:
    std::shared_ptr<Session> session_;
    std::size_t entry_ = 0;
};

} // namespace weft::detail::model
