#pragma once

// A backend, as the model runtime sees it: weft's own functions on sources, with their types erased. hooks.hpp
// implements it once for all backends, and everything above it is compiled once.

#include <weft/core/index_mode.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/fft/transform.hpp>
#include <weft/expr/image/resampling.hpp>
#include <weft/expr/map/assemble.hpp>
#include <weft/expr/pass.hpp>
#include <weft/expr/product/convolution.hpp>
#include <weft/expr/reduce/window_fold.hpp>

#include <model/array/layers.hpp>
#include <model/backend/formula.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace weft::detail::model {

struct BoxSuppression {
    double iou_threshold = 0;
    std::optional<double> score_threshold{};
    Index max_per_class = 0;
    /// For a batch of one: exactly this many rows, the best first, padded with -1. Without it the classes come in turn.
    std::optional<Index> rows{};
};

struct RegionPooling {
    enum class Method : std::uint8_t { mean_of_samples, max_of_samples, max_of_pixels };

    Method method;
    Index height;
    Index width;
    Index sampling_ratio = 0;
    bool aligned = false;
    double spatial_scale = 1;
};

/// A hook throws ValueError for an element type that it is not compiled for. No operand or result is empty, except the
/// operand of a reduction.
class Device {
public:
    [[nodiscard]] virtual const char* name() const = 0;
    [[nodiscard]] bool is_host() const { return this == &host(); }
    static const Device& host();

    // Memory
    [[nodiscard]] virtual std::shared_ptr<const Storage> allocate(std::size_t bytes) const = 0;
    /// Both are contiguous. These wait for the copy.
    virtual void upload(const Source& device, const Source& host) const = 0;
    virtual void download(const Source& host, const Source& device) const = 0;
    virtual void synchronize() const = 0;
    /// The same as a plain function, or null on the host.
    [[nodiscard]] virtual decltype(Action::wait) synchronizer() const = 0;

    // Running
    /// Evaluates a map of any sources, or a copy of one if there is no program.
    virtual void evaluate(const Program* program, std::span<const Source> inputs, const Source& target) const = 0;
    virtual void schedule(const Job& job, const std::function<Source(const Node&)>& make_temporary,
                          const std::function<void(const Pass&)>& visit) const = 0;
    virtual void run(const Pass& pass) const = 0;
    /// Builds a kernel of a report, which a pass will soon need. Many threads may do so at once.
    virtual void build_ahead(const std::string& source) const = 0;
    /// Its `run` is null if the pass must be planned each time.
    [[nodiscard]] virtual PreparedPass prepare(const Pass& pass) const = 0;
    [[nodiscard]] virtual PassReport report(const Pass& pass) const = 0;

    // Lazy results
    [[nodiscard]] virtual std::shared_ptr<const Program> compile(const Formula& formula) const = 0;
    [[nodiscard]] virtual Source assemble(const char* operation, Assembly&& boxes, DType type,
                                          const Shape& shape) const = 0;
    [[nodiscard]] virtual Source reduce(Reducer reducer, const Source& x, const Shape& axes) const = 0;
    [[nodiscard]] virtual Source scan(Reducer reducer, const Source& x, Index axis) const = 0;
    [[nodiscard]] virtual Source softmax(const Source& x, const Shape& axes, bool takes_log) const = 0;
    [[nodiscard]] virtual Source standardize(const Source& x, const Shape& axes, double epsilon) const = 0;
    /// Along the last axis.
    [[nodiscard]] virtual Source argsort(const Source& x, Index keep, bool descending) const = 0;
    /// The indices are contiguous, and `int64`, or `uint8` if the elements are bytes too.
    [[nodiscard]] virtual Source gather(const Source& x, const Source& indices, Index axis, IndexMode mode,
                                        bool by_lines) const = 0;
    [[nodiscard]] virtual Source multiply(const Source& a, const Source& b, const ProductExtras& extras) const = 0;
    [[nodiscard]] virtual Source convolve(const Source& images, const Source& weights, const Convolution& convolution,
                                          const ProductExtras& extras) const = 0;
    /// Of `float`.
    [[nodiscard]] virtual Source attend(const AttentionRule& rule, List<Source> inputs) const = 0;
    [[nodiscard]] virtual Source pool(Pooler pooler, const Source& x, const SlidingWindows& windows,
                                      const Shape& shape) const = 0;
    [[nodiscard]] virtual Source resample(const Source& image, ResamplingTables&& tables, const Shape& shape) const = 0;
    /// The operand is real or complex, as the first transform needs.
    [[nodiscard]] virtual Source transform(const Source& x, const fourier::Transforms& transforms) const = 0;

    // Eager results, from contiguous memory
    [[nodiscard]] virtual Source nonzero(const Source& mask) const = 0;
    /// For each of `count` slices, the last position at which `slices` names it, or -1.
    [[nodiscard]] virtual Source last_updates(const Source& slices, Index count) const = 0;
    /// `x` and `updates` are lists of slices.
    [[nodiscard]] virtual Source scatter(const Source& x, const Source& slices, const Source& updates,
                                         Update update) const = 0;
    /// Standard normal floats, or uniform ones from 0 to 1. Without a seed, the system gives one.
    [[nodiscard]] virtual Source draw(bool is_normal, const Shape& shape, const std::uint64_t* seed,
                                      std::uint64_t stream) const = 0;
    /// The rows (item, class, box) that are kept of `float` boxes (N, K, 4) with scores (N, classes, K).
    [[nodiscard]] virtual Source suppress_boxes(const Source& boxes, const Source& scores,
                                                const BoxSuppression& options) const = 0;
    /// For `float` images (N, H, W, C) and rows (item, x1, y1, x2, y2).
    [[nodiscard]] virtual Source pool_regions(const Source& images, const Source& boxes,
                                              const RegionPooling& options) const = 0;

protected:
    Device() = default;
    ~Device() = default;
};

const Device& cpu_device();
const Device& opencl_device();

inline const Device& Device::host() {
    return cpu_device();
}

} // namespace weft::detail::model
