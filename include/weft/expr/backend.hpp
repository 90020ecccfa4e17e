#pragma once

// The contract of a backend. A backend is a policy type `B`, a domain of values (expr/kernel/value.hpp), and
// specialisations of the hooks below. Each concept lists the members of its hook, and tests/expr/backend.cpp holds both
// backends to them. Only Engine is needed from the start: a missing hook fails to compile where it is first used.
//
// A routine (expr/routine.hpp) is an object with `run(inputs, target)` and `method()`.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/source.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

struct AttentionRule;
struct AxisIndexing;
struct BilateralWindow;
struct Demand;
struct Evaluator;
struct Job;
struct Needles;
struct Node;
struct Pass;
struct PassReport;
struct Program;
struct RegionTables;
struct SlidingWindows;
struct SortRows;
struct Step;
struct TapList;
struct TrackingRule;
template <class I>
struct IndexRange;

template <class R>
concept Routine = requires(const R& routine, std::span<const Source> inputs, const Source& target) {
    routine.run(inputs, target);
    routine.method();
};

/// Storage, maps, stencils, reductions and scans. The programs are made from a formula, a Reduction and a Scan. A
/// device also has `upload(device, host, waiting)` and `download(host, device, waiting)`, which return an Event.
/// `fuses` may always refuse, and so may `run_unplanned`, which is offered a map of stored operands before any
/// planning. The optional `run_unscheduled` is likewise offered a statement with nodes. expr/schedule.hpp describes the
/// optional `shares`.
template <class B, class Formula, class Reduction, class Function>
concept HasEngine =
    requires(const typename Engine<B>::template Compiled<Formula>& program, std::span<const Source, 1> inputs,
             const Source& target, const Job& job, const Pass& pass, const Node& node, const Demand& demand) {
        std::type_identity<typename Engine<B>::template CompiledReduction<Reduction>>();
        std::type_identity<typename Engine<B>::template CompiledScan<Function, float>>();
        { Engine<B>::name } -> std::convertible_to<const char*>;
        { Engine<B>::allocate(std::size_t{1}) } -> std::same_as<std::shared_ptr<const Storage>>;
        Engine<B>::release_memory();
        Engine<B>::synchronize();
        { Engine<B>::fuses(node, demand) } -> std::same_as<bool>;
        { Engine<B>::run_unplanned(program, inputs, target) } -> std::same_as<bool>;
        Engine<B>::template run_map<all_sizes>(job);
        Engine<B>::run_pass(pass);
        { Engine<B>::report(pass) } -> std::same_as<PassReport>;
        { Engine<B>::map_evaluator() } -> std::same_as<const Evaluator*>;
        { Engine<B>::chain_evaluator() } -> std::same_as<const Evaluator*>; // null if `run_pass` takes stencils too
        { Engine<B>::row_evaluator() } -> std::same_as<const Evaluator*>;
    };

/// Matrix products and convolutions. The factor is the type of both operands and of the node, or else `uint8`: then
/// each operand is `uint8` or `int8`, and the node `int32`. If the backend reads narrow weights, the factor of a matrix
/// product may also be `half`, `bfloat16` or `int8`: then it is a `float` product whose right operand may have that
/// type.
template <class B>
struct Products;

template <class B, class Factor>
concept HasProducts = requires {
    // Whether an operand of a `float` product may be `half` or `bfloat16` in memory.
    { Products<B>::reads_short_floats } -> std::convertible_to<bool>;
    { Products<B>::reads_narrow_weights } -> std::convertible_to<bool>;
    { Products<B>::template matrix_evaluator<Factor>() } -> std::same_as<const Evaluator*>;
    { Products<B>::template convolution_evaluator<Factor>() } -> std::same_as<const Evaluator*>;
};

/// `run(rule, inputs, target)` computes attention in `T` without storing the scores, as expr/product/attention.hpp
/// describes.
template <class B, class T>
struct FusedAttention;

template <class B, class T>
concept HasFusedAttention = requires(const AttentionRule& rule, std::span<const Source> inputs, const Source& target) {
    FusedAttention<B, T>::run(rule, inputs, target);
};

/// Fourier transforms (expr/fft/transform.hpp), whose numbers have parts of type `T`.
template <class B>
struct Fourier;

template <class B, class T>
concept HasFourier = requires {
    { Fourier<B>::template evaluator<T>() } -> std::same_as<const Evaluator*>;
};

/// Gathers, scatters and compaction, for indices of type `I` and elements of type `T`. Indices and masks are
/// contiguous, and no selection is empty.
/// It may also have `try_add`, which adds floats while it checks their indices, or else changes nothing.
template <class B>
struct Indexer;

template <class B, class I, class T, class Hook = Indexer<B>>
concept HasIndexer = requires(const AxisIndexing& indexing, const IndexRange<I>& range, const Source& data,
                              const Source& indices, const Source& target, ElementBytes fill, const Shape& shape,
                              std::span<const Source> targets, const typename Hook::Compaction& compaction) {
    { Hook::template range<I>(indices) } -> std::same_as<IndexRange<I>>;
    // Copies the selection to a contiguous target.
    Hook::template gather<sizeof(T), I>(indexing, range, data, indices, fill, target);
    // Adds values to the selection, in a fixed order. The target is held as a Sum, or a LongSum for very many terms.
    Hook::template add<typename Hook::template Sum<T>, T, I>(indexing, target, indices, data);
    typename Hook::template LongSum<T>;
    // Adds 1 to an `int64` for each index, all of which are in range.
    Hook::template count<I>(target, indices);
    // A Compaction is made from a mask of bytes, and counts those that are not 0. In row-major order, it copies their
    // counterparts in contiguous data, or gives their places in a shape, with one strided target for each axis.
    requires std::constructible_from<typename Hook::Compaction, Source>;
    { compaction.count() } -> std::same_as<Index>;
    compaction.template write_elements<sizeof(T)>(data, target);
    compaction.write_coordinates(shape, targets);
};

/// Sorts by unsigned keys of the elements' size. Targets are contiguous, not empty, and apart from the inputs.
template <class B>
struct Sorter;

template <class B, class Key>
concept HasSorter = requires(const SortRows& rows, const Needles& needles, const Source& row, const Source& target,
                             Index keep, bool descending, bool skips_nan, const Source* values) {
    // Each row in stable order.
    Sorter<B>::template sort<Key>(rows, target);
    // The indices of the first `keep` in that order, and their values unless those are null.
    Sorter<B>::template rank<Key>(rows, keep, descending, target, values);
    // The lower middle element of every row, and then the upper one. They are NaN for a row that has a NaN that counts,
    // or no number.
    Sorter<B>::template middles<Key>(rows, skips_nan, target);
    Sorter<B>::template search<Key>(row, needles, target);
};

/// Stencils whose taps are a run-time list. `make` gives the source of a node: `step` is that of a stencil, `T` the
/// type of the input, and `finish` a formula whose one input is the rule's outcome.
template <class B>
struct TapLoops;

template <class B, class T, class Rule, class Finish>
concept HasTapLoops = requires(const Step& step, const Source& input, TapList&& list, const Finish& finish) {
    { TapLoops<B>::template make<T, Rule>(step, input, static_cast<TapList&&>(list), finish) } -> std::same_as<Source>;
};

/// Pooling. `finish` is a formula of a window's state, how many elements it holds and its divisor, both `int32`.
template <class B>
struct WindowFolds;

template <class B, class T, class Reducer, class Finish>
concept HasWindowFolds =
    requires(const SlidingWindows& windows, const Finish& finish, const Source& input, const Source& target) {
        WindowFolds<B>::template run<T, Reducer>(windows, finish, input, target);
    };

/// Runs the passes that hold pixel nodes (expr/image/pixel_node.hpp).
template <class B>
struct PixelPasses;

template <class B>
concept HasPixelPasses = requires {
    { PixelPasses<B>::evaluator() } -> std::same_as<const Evaluator*>;
};

/// The program of a separable resampling, with the arithmetic of a recipe (expr/image/resampling.hpp).
template <class B>
struct Resampler;

/// The program of a sampling at computed coordinates, with the arithmetic of a recipe (expr/image/sampling.hpp).
template <class B>
struct Sampler;

template <class Hook, class Recipe>
concept CompilesRecipe = requires(const Recipe& recipe) {
    { Hook::compile(recipe) } -> std::same_as<std::shared_ptr<const Program>>;
};

/// A routine from contiguous (H, W) bytes that are 0, `weak_edge` or `strong_edge` to a mask. The mask is 255 at the
/// strong pixels and at the weak ones that are 8-connected to them.
template <class B>
struct Hysteresis;

/// Lucas-Kanade. `refine` doubles each estimate, and improves it on one level of two pyramids. The images are
/// contiguous `uint8` of one shape, and `scale` is 2 to the power of minus the level. It sets `found` by this level
/// alone. Sums are exact, so that every backend takes the same steps.
template <class B>
struct Tracker;

template <class B>
concept HasTracker = requires(const TrackingRule& rule, const Source& previous, const Source& next, float scale,
                              const Source& states) { Tracker<B>::refine(rule, previous, next, scale, states); };

/// The bilateral filter of contiguous (C, H, W) planes of `uint8` or `float`, where C is 1 or 3. The input is larger
/// than the target by the window's radius on every side, and by its spare columns.
template <class B>
struct Bilateral;

template <class B>
concept HasBilateral = requires(const BilateralWindow& window, const Source& planes, const Source& target) {
    Bilateral<B>::run(window, planes, target);
};

/// Connected components of contiguous bytes, which are set unless they are 0. `label` writes new (H, W) `int32` labels,
/// from 1 in the raster order of the regions' first pixels. The mask may be empty.
template <class B>
struct Labeller;

template <class B>
concept HasLabeller = requires(const Source& mask, bool diagonals, const Source& labels) {
    { Labeller<B>::label(mask, diagonals, labels) } -> std::same_as<RegionTables>;
};

/// A routine from contiguous (H, W) bytes to the `float` distance from each to the nearest 0, or infinity. No side
/// exceeds 2^20.
template <class B>
struct DistanceTransform;

// The remaining hooks are optional. Each has a default, which a backend specialises where it knows a faster way.

/// `make(step, formula, inputs)` gives the source of a stencil's node.
template <class B, class Formula>
struct StencilNodes;

/// `type` is the program for formulas that give the channels of pixels, as elements of type `T`.
template <class B, class T, class... Formulas>
struct ChannelProgram;

/// `run(rows, inputs, target)` writes copies that lie side by side in the rows of a target in one go, or else returns
/// false.
template <class B>
class Interleaver;

/// A routine from an (H, W) or (H, W, C) image of `T`, whose rows are contiguous, to its running sums along both axes.
/// Without it, those are two scans.
template <class B, class T, class Sum>
struct SummedAreas {};

template <class B, class T, class Sum>
concept HasSummedAreas = Routine<SummedAreas<B, T, Sum>>;

/// Routines from an image whose rows are contiguous, which slide a large SlidingBox over it: `Sums<T,
/// Finish>{window, finish}` for integers, and `Ranks<uint8_t>{window, rank}`. Without them, such windows are tap loops.
template <class B>
struct SlidingBoxes {};

template <class B>
concept HasSlidingBoxes = requires { sizeof(typename SlidingBoxes<B>::template Ranks<std::uint8_t>); };

/// A routine that is made from a Correlation (expr/fft/correlation.hpp), and takes contiguous operands. Without it,
/// large kernels are summed directly.
template <class B>
struct Correlator {};

template <class B>
concept HasCorrelator = Routine<Correlator<B>>;

/// `execute(jobs, has_nodes)` runs a statement in the compiled core.
template <class B>
struct CompiledScheduler {};

} // namespace WEFT_ABI
} // namespace weft::detail
