#include <model/plan/plan.hpp>

#include <weft/core/counters.hpp>
#include <weft/cpu/runtime/threads.hpp>

#include <model/errors.hpp>

#include <algorithm>
#include <cstring>
#include <string_view>

namespace weft::detail::model {
namespace {

bool is_same_outcome(const Outcome& one, const Outcome& other) {
    return std::equal(one.begin(), one.end(), other.begin(), other.end(), [](const Source& a, const Source& b) {
        const std::size_t bytes = static_cast<std::size_t>(element_count(a.shape())) * size_of(a.type);
        return a.type == b.type && a.shape() == b.shape() &&
               (a.origin == nullptr || std::memcmp(a.host_address(), b.host_address(), bytes) == 0);
    });
}

/// Runs one step of a plan, under the profiler if there is one.
template <class Step, class Describe>
void run_step(const Device& device, const Operation* origin, Observer* profiler, const Step& step,
              const Describe& describe) {
    within([&] { return place_of(origin); },
           [&] {
               if (profiler == nullptr)
                   return step();
               profiler->perform(make_recycled<const Calling<Step>>(step, device.synchronizer()), describe().c_str());
           });
}

/// Builds the kernels of a segment's passes on all threads. A report has their sources one after the other.
void build_kernels(const Device& device, const Segment& segment) {
    constexpr std::string_view first_line = "\n#pragma OPENCL FP_CONTRACT OFF";
    std::vector<std::string> sources;
    for (const PlannedPass& planned : segment.passes) {
        const std::string all =
            within([&] { return place_of(planned.origin); }, [&] { return device.report(planned.pass).source; });
        for (std::size_t start = 0; start < all.size();) {
            const std::size_t end = std::min(all.find(first_line, start), all.size());
            if (std::string source = all.substr(start, end - start);
                std::ranges::find(sources, source) == sources.end())
                sources.push_back(std::move(source));
            start = end + 1;
        }
    }
    const Index count = std::ssize(sources);
    parallel_for(count, static_cast<int>(std::min<Index>(num_threads(), count)),
                 [&](Index number, int /*slot*/) { device.build_ahead(sources[static_cast<std::size_t>(number)]); });
}

/// Planning a small pass takes longer than its arithmetic, so the plan is kept while the number of threads stays.
void run_on_host(const Device& device, const PlannedPass& planned, int threads) {
    if (!saves_memory && planned.prepared_threads != threads) {
        planned.prepared = device.prepare(planned.pass);
        planned.prepared_threads = threads;
    }
    const PreparedPass& prepared = planned.prepared;
    prepared.run != nullptr ? prepared.run(prepared.plan.get()) : device.run(planned.pass);
}

std::string describe_interruption(const Interruption& interruption) {
    return text(place_of(interruption.origin), ": the host waits for ", interruption.name);
}

} // namespace

bool Plan::agrees_with(const Progress& progress) const {
    return progress.outcomes.size() < segments.size() &&
           std::equal(
               progress.outcomes.begin(), progress.outcomes.end(), segments.begin(),
               [](const Outcome& seen, const Segment& own) { return is_same_outcome(seen, own.outcome); });
}

bool Plan::resume(Progress& progress) const {
    for (std::size_t bound = 0; progress.outcomes.size() < segments.size();) {
        const Segment& segment = segments[progress.outcomes.size()];
        bind(progress, bound);
        bound = segment.kept_count;
        run(segment, progress);
        if (!is_same_outcome(progress.outcomes.back(), segment.outcome))
            return false;
    }
    return true;
}

void Plan::bind(const Progress& progress, std::size_t first) const {
    for (std::size_t number = first; number < progress.kept.size(); ++number) {
        if (progress.kept[number] != nullptr)
            slots[number]->bind(*progress.kept[number]);
    }
}

void Plan::run(const Segment& segment, Progress& progress) const {
    const ReserveScope reserved(&reserve);
    while (progress.kept.size() < segment.kept_count) {
        Slot& slot = *slots[progress.kept.size()];
        slot.bind(*progress.kept.emplace_back(device_->allocate(slot.bytes)));
    }
    const Arrangement& arrangement = arranged(segment);
    if (device_->is_host()) {
        const std::shared_ptr<const Storage> block =
            arrangement.bytes != 0 ? device_->allocate(arrangement.bytes) : nullptr;
        std::byte* const memory = block != nullptr ? static_cast<std::byte*>(block->handle) : nullptr;
        for (const auto& [slot, buffer] : arrangement.temporaries)
            slot->handle = memory + arrangement.offsets[buffer];
        run_turns(segment, memory, progress.profiler);
    } else {
        RecycledVector<std::shared_ptr<const Storage>> buffers;
        buffers.reserve(arrangement.buffer_bytes.size());
        for (const std::size_t bytes : arrangement.buffer_bytes)
            buffers.push_back(device_->allocate(bytes));
        for (const auto& [slot, buffer] : arrangement.temporaries)
            slot->bind(*buffers[buffer]);
        run_turns(segment, nullptr, progress.profiler);
    }
    progress.outcomes.emplace_back();
    if (const Interruption& last = segment.interruption; last.name != nullptr) {
        run_step(
            *device_, last.origin, progress.profiler, [&] { interrupt(last, progress); },
            [&] { return describe_interruption(last); });
    }
    for (const std::size_t number : segment.released)
        progress.kept[number] = nullptr;
}

const Arrangement& Plan::arranged(const Segment& segment) const {
    const int threads = device_->is_host() ? num_threads() : 1;
    if (segment.arrangement.threads != threads)
        segment.arrangement = arrange(segment.passes, segment.temporaries, threads);
    return segment.arrangement;
}

void Plan::run_turns(const Segment& segment, std::byte* chain_memory, Observer* profiler) const {
    const bool is_host = device_->is_host();
    const Arrangement& arrangement = segment.arrangement;
    std::size_t count = 0;
    const std::int64_t built = counters.programs_built;
    for (const Turn& turn : arrangement.turns) {
        const PlannedPass& planned = *turn.last;
        // A kernel that was in no cache suggests that the others are not either.
        if (!is_host && !segment.has_run && counters.programs_built != built) {
            segment.has_run = true;
            build_kernels(*device_, segment);
        }
        const auto step = [&] {
            if (turn.chain != nullptr)
                return turn.chain->run(chain_memory, arrangement.chain_pitch);
            if (is_host)
                return run_on_host(*device_, planned, arrangement.threads);
            const Action* const queued = planned.launches.run(*device_, planned.pass);
            // The device starts with the first pass, and gets the rest in batches.
            if (++count; queued != nullptr && (count % 16 == 1 || count == segment.passes.size()))
                queued->submit();
        };
        run_step(*device_, planned.origin, profiler, step, [&] { return describe(turn); });
    }
    segment.has_run = true;
}

void Plan::interrupt(const Interruption& interruption, Progress& progress) const {
    // A user's function may keep its inputs, so it gets the memory itself.
    std::vector<Source> inputs = interruption.inputs;
    for (Source& input : inputs) {
        const auto slot = std::find_if(slots.rend() - std::ssize(progress.kept), slots.rend(),
                                       [&](const std::shared_ptr<Slot>& kept) { return kept == input.origin; });
        if (slot != slots.rend())
            input.origin = progress.kept[(*slot)->number];
    }
    for (Source& result : interruption.function(*device_, inputs)) {
        if (!interruption.reads_back) {
            if (result.layout.dense_size() < 0 || result.layout.offset() != 0)
                fail<ValueError>(interruption.name, ": a result is not contiguous");
            progress.kept.push_back(std::static_pointer_cast<const Storage>(std::exchange(result.origin, nullptr)));
        }
        progress.outcomes.back().push_back(std::move(result));
    }
}

std::size_t Plan::peak_bytes() const {
    std::size_t peak = 0;
    std::size_t kept = 0;
    std::size_t next = input_count;
    for (const Segment& segment : segments) {
        for (; next < segment.kept_count; ++next)
            kept += slots[next]->bytes;
        peak = std::max(peak, kept + arranged(segment).bytes);
        for (const std::size_t number : segment.released)
            kept -= number >= input_count ? slots[number]->bytes : 0;
    }
    return peak;
}

std::size_t Plan::scratch_bytes() const {
    Index most = 0;
    for (const Segment& segment : segments) {
        for (const Turn& turn : arranged(segment).turns)
            most = std::max(most, turn.chain != nullptr ? 0 : device_->report(turn.last->pass).scratch_bytes);
    }
    return static_cast<std::size_t>(most);
}

std::string Plan::describe(const PlannedPass& planned) const {
    const Source& result = planned.pass.targets[0];
    return text(place_of(planned.origin), ": ", planned.stages, " to ", name_of(result.type), " ", result.shape(), ", ",
                device_->report(planned.pass).method);
}

std::string Plan::describe(const Turn& turn) const {
    if (turn.chain == nullptr)
        return describe(*turn.last);
    std::string stages;
    turn.for_each_pass([&](const PlannedPass& planned) { stages += text(stages.empty() ? "" : "; ", planned.stages); });
    const Source& result = turn.last->target();
    const int threads = turn.chain->threads();
    return text(place_of(turn.chain->links()[0].planned->origin), " to ", place_of(turn.last->origin), ": ", stages,
                " to ", name_of(result.type), " ", result.shape(), ", a chain of ", std::ssize(turn.chain->links()),
                " layers in bands of lines, ", threads, threads == 1 ? " thread" : " threads");
}

std::string Plan::explain() const {
    std::string lines;
    std::size_t passes = 0;
    std::size_t temporaries = 0;
    std::size_t buffers = 0;
    for (const Segment& segment : segments) {
        const Arrangement& arrangement = arranged(segment);
        for (const Turn& turn : arrangement.turns)
            lines += text("pass ", ++passes, ": ", describe(turn), "\n");
        if (segment.interruption.name != nullptr)
            lines += describe_interruption(segment.interruption) + "\n";
        temporaries += arrangement.temporaries.size();
        buffers += arrangement.buffer_bytes.size();
    }
    return text(passes, passes == 1 ? " pass on " : " passes on ", device_->name(), "; ", temporaries,
                " temporaries share ", buffers, " buffers; ", peak_bytes(), " bytes at the peak, with the outputs\n",
                lines);
}

} // namespace weft::detail::model
