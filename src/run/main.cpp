// weft-run: describes a model, runs it and times it.

#include <weft/io/output_file.hpp>
#include <weft/model.hpp>
#include <weft/npz.hpp>

#include <model/array/expr.hpp>
#include <model/graph.hpp>
#include <run/command_line.hpp>
#include <run/inputs.hpp>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <numeric>
#include <sstream>

namespace program {
namespace {

namespace wf = weft;
namespace model = weft::detail::model;
using wf::detail::Index;
using wf::detail::Source;
using wf::detail::text;
using Clock = std::chrono::steady_clock;

constexpr const char* usage = R"(usage: weft-run MODEL [PICTURE] [OPTION...]
Runs an ONNX or TFLite model. Without inputs it describes the model and times it on random ones.

  PICTURE             a PNG, JPEG or PNM for the first input that takes images: RGB, resized, and from 0 to 1 if float
  --inputs IN.npz     the inputs, by their names
  --output OUT.npz    receives the outputs of the first run, by their names
  --shape NAME=1,3,480,640
                      the shape of a random input or of the picture, where the model leaves it open
  --signature NAME    the TFLite signature to run
  --opencl            runs on the OpenCL device
  --half              lets the device multiply in half precision
  --tune              first finds the fastest kernels for the device, and keeps them in the cache
  --threads N         the most CPU threads
  --warm-up N         how many runs come before the first, which a model with state remembers
  --repeat N          how many runs to time after the first
  --profile           times each pass
  --selection FILE    receives the parts of weft that the first run needs, for weft_add_model_library
  --json              prints one object with load_ms, first_ms, median_ms and peak_bytes, and the rest as errors do
)";

Index whole_number(const std::string& option, const std::string& word, Index least) {
    Index value = 0;
    const std::from_chars_result end = std::from_chars(word.data(), word.data() + word.size(), value);
    if (end.ec != std::errc() || end.ptr != word.data() + word.size() || value < least || value > (Index{1} << 30U))
        throw UsageError(text(option, " takes whole numbers from ", least, " to 2^30, not \"", word, "\""));
    return value;
}

struct Request {
    std::string model_path;
    InputChoices inputs;
    std::string output;
    std::string signature;
    std::string selection;
    bool uses_opencl;
    bool uses_half;
    bool tunes;
    bool profiles;
    bool prints_json;
    Index warm_ups = 0;
    std::optional<Index> repeats;

    explicit Request(CommandLine& line)
        : output(line.value("--output", "")), signature(line.value("--signature", "")),
          selection(line.value("--selection", "")), uses_opencl(line.flag("--opencl")), uses_half(line.flag("--half")),
          tunes(line.flag("--tune")), profiles(line.flag("--profile")), prints_json(line.flag("--json")) {
        for (const std::string& path : line.values("--inputs"))
            inputs.archive = path;
        for (const std::string& count : line.values("--warm-up"))
            warm_ups = whole_number("--warm-up", count, 0);
        for (const std::string& count : line.values("--repeat"))
            repeats = whole_number("--repeat", count, 0);
        for (const std::string& count : line.values("--threads"))
            wf::set_num_threads(static_cast<int>(whole_number("--threads", count, 1)));
        for (const std::string& given : line.values("--shape")) {
            const std::size_t equals = given.rfind('=');
            if (equals == std::string::npos)
                throw UsageError("--shape takes NAME=1,3,480,640, not " + given);
            wf::Shape& shape = inputs.shapes[given.substr(0, equals)] = {};
            std::istringstream extents(given.substr(equals + 1));
            for (std::string extent; std::getline(extents, extent, ',');)
                shape.push_back(whole_number("--shape", extent, 0));
        }
        if (uses_opencl && !selection.empty())
            throw UsageError("a selection serves only the CPU, so --selection does not go with --opencl");
        const std::vector<std::string>& operands = line.operands();
        if (operands.size() > 2)
            throw UsageError("it takes one model and at most one picture");
        model_path = operands[0];
        inputs.picture = operands.size() == 2 ? std::optional(operands[1]) : std::nullopt;
    }

    [[nodiscard]] const model::Device& device() const {
#if defined(WEFT_MODEL_OPENCL)
        return uses_opencl ? model::opencl_device() : model::cpu_device();
#else
        return uses_opencl ? throw UsageError("it was built without the OpenCL headers") : model::cpu_device();
#endif
    }

    [[nodiscard]] std::string device_name() const {
#if defined(WEFT_MODEL_OPENCL)
        if (uses_opencl)
            return wf::opencl::device().name;
#endif
        return text("the CPU (", wf::cpu_features(), ", ", wf::num_threads(),
                    wf::num_threads() == 1 ? " thread)" : " threads)");
    }
};

double milliseconds_since(Clock::time_point start) {
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// The most resident memory that this process has had, or 0 where the system does not tell.
Index peak_bytes() {
    std::ifstream status("/proc/self/status");
    Index kibibytes = 0;
    for (std::string word; status >> word && (word != "VmHWM:" || !(status >> kibibytes));) {
    }
    return kibibytes * 1024;
}

Source moved_to(const model::Device& to, const model::Device& from, const Source& source) {
    if (&to == &from || source.layout.dense_size() == 0)
        return source;
    const std::size_t bytes = static_cast<std::size_t>(source.layout.dense_size()) * size_of(source.type);
    Source copy{to.allocate(bytes), wf::detail::Layout(source.shape()), source.type};
    to.is_host() ? from.download(copy, source) : to.upload(copy, source);
    return copy;
}

void save_outputs(const std::string& path, const std::vector<wf::TensorInfo>& names, std::span<const Source> outputs) {
    std::map<std::string, wf::NamedTensor> named; // a model may list one tensor twice
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        const auto add = [&]<class T>(T) {
            named.try_emplace(names[i].name, names[i].name, wf::detail::Access::make<wf::View<const T>>(outputs[i]));
        };
        with_type_named(name_of(outputs[i].type), add, element_types);
    }
    std::vector<wf::NamedTensor> tensors;
    tensors.reserve(named.size());
    for (const auto& [name, tensor] : named)
        tensors.push_back(tensor);
    wf::save_npz(path, tensors);
}

/// Its type and shape, and where its largest elements are.
std::string summary_of(const Source& output) {
    std::string line = text(name_of(output.type), " ", output.shape());
    if (output.layout.dense_size() == 0)
        return line;
    const std::span<const std::byte> bytes(output.host_address(),
                                           static_cast<std::size_t>(output.layout.dense_size()) * size_of(output.type));
    const model::Array all = model::constant(output.type, {output.layout.dense_size()}, bytes);
    const model::Array best = model::argsort(all, 0, std::min<Index>(all.size(), 3), true);
    const std::vector<double> values = model::to_reals(model::take(all, best, 0));
    line += "; largest:";
    for (std::size_t i = 0; const Index position : model::to_integers(best))
        line += text(i == 0 ? " " : ", ", static_cast<float>(values[i]), " at ", position), ++i;
    return line;
}

/// The median time of each pass, over runs that have the same passes as the last.
void print_profile(std::FILE* report, const model::Runner& runner, const std::vector<model::NamedSource>& inputs) {
    std::vector<std::vector<wf::Profile::Pass>> runs(7);
    for (std::vector<wf::Profile::Pass>& times : runs)
        times = wf::profile([&] { static_cast<void>(runner.run(inputs)); }).passes;
    std::vector<double> medians;
    for (std::size_t pass = 0; pass < runs.back().size(); ++pass) {
        std::vector<double> seen;
        for (const std::vector<wf::Profile::Pass>& times : runs) {
            if (times.size() == runs.back().size())
                seen.push_back(times[pass].seconds * 1000);
        }
        medians.push_back(median(seen));
    }
    const double total = std::accumulate(medians.begin(), medians.end(), 0.0);
    std::fprintf(report, "\n       ms      %%  pass\n");
    for (std::size_t pass = 0; pass < medians.size(); ++pass)
        std::fprintf(report, "%9.4f %6.2f  %s\n", medians[pass], 100 * medians[pass] / total,
                     runs.back()[pass].description.c_str());
    const std::string plan = runner.explain();
    std::fprintf(report, "%9.4f 100.00  %s\n\n", total, plan.substr(0, plan.find('\n')).c_str());
}

void run(CommandLine& line) {
    const Request request(line);
    std::FILE* const report = request.prints_json ? stderr : stdout;
    const model::Device& device = request.device();
    const std::string device_name = request.device_name();

    std::optional<model::PartLog> parts;
    if (!request.selection.empty())
        parts.emplace();
    Clock::time_point start = Clock::now();
    model::Runner runner(std::filesystem::path(request.model_path),
                         {&device, request.uses_half ? wf::Precision::half : wf::Precision::full});
    const double load_ms = milliseconds_since(start);
    runner = request.signature.empty() ? runner : runner.signature(request.signature);
    std::fprintf(report, "%s on %s\n", request.model_path.c_str(), device_name.c_str());

    std::vector<model::NamedSource> inputs;
    for (const Source& host : make_inputs(runner.inputs(), request.inputs)) {
        const wf::TensorInfo& info = runner.inputs()[inputs.size()];
        const bool is_open = !info.has_shape || info.shape != host.shape();
        std::fprintf(report, "input  %s: %s%s\n", model::printable(info.name).c_str(), model::describe(info).c_str(),
                     is_open ? text(", here ", host.shape()).c_str() : "");
        inputs.push_back({{}, moved_to(device, model::cpu_device(), host)});
    }
    std::fflush(report);

    model::SourceList outputs;
    const auto timed_run = [&] {
        outputs.clear();
        start = Clock::now();
        outputs = runner.run(inputs);
        device.synchronize();
        return milliseconds_since(start);
    };
#if defined(WEFT_MODEL_OPENCL)
    if (request.tunes && request.uses_opencl) {
        wf::opencl::tune(timed_run);
        runner.reset_state();
    }
#endif
    for (Index i = 0; i < request.warm_ups; ++i)
        timed_run();
    const double first_ms = timed_run();
    if (parts) {
        wf::detail::OutputFile file("--selection", request.selection);
        file.write(parts->text());
        file.commit();
    }
    for (Source& output : outputs)
        output = moved_to(model::cpu_device(), device, output);
    if (!request.output.empty())
        save_outputs(request.output, runner.outputs(), outputs);
    for (std::size_t i = 0; i < outputs.size(); ++i)
        std::fprintf(report, "output %s: %s\n", model::printable(runner.outputs()[i].name).c_str(),
                     summary_of(outputs[i]).c_str());

    // Unless it is told how often, it repeats for about a second, and not at all if only the outputs are wanted.
    const bool only_computes = (!request.output.empty() || parts) && !request.prints_json && !request.profiles;
    std::vector<double> times;
    for (double spent = 0; request.repeats
                               ? std::ssize(times) < *request.repeats
                               : !only_computes && times.size() < 1000 && (spent < 1000 || times.size() < 3);)
        spent += times.emplace_back(timed_run());
    const double median_ms = times.empty() ? first_ms : median(times);
    const Index peak = peak_bytes();
    if (request.profiles)
        print_profile(report, runner, inputs);
    if (request.prints_json)
        std::printf("{\"load_ms\": %.3f, \"first_ms\": %.3f, \"median_ms\": %.4f, \"peak_bytes\": %s}\n", load_ms,
                    first_ms, median_ms, text(peak).c_str());
    else if (times.empty())
        std::printf("load %.1f ms, first run %.2f ms\n", load_ms, first_ms);
    else
        std::printf("load %.1f ms, first run %.2f ms, median of %zu more %.3f ms, peak memory %.1f MiB\n", load_ms,
                    first_ms, times.size(), median_ms, static_cast<double>(peak) / (1 << 20));
}

} // namespace
} // namespace program

int main(int argc, char** argv) {
    return program::run_program("weft-run", program::usage, {argv + 1, argv + argc}, &program::run);
}
