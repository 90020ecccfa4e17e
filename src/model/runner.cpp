// The entry points: opens a file, and checks what a user passes against what the model declares.

#include <weft/model/runner.hpp>

#include <weft/io/file.hpp>

#include <model/array/constant.hpp>
#include <model/array/expr.hpp>
#include <model/contents.hpp>
#include <model/errors.hpp>
#include <model/readers.hpp>
#include <model/selection.hpp>
#include <model/session.hpp>

#include <algorithm>
#include <cstring>
#include <new>
#include <optional>
#include <utility>

namespace weft::detail::model {
namespace {

bool is_tflite(std::string_view bytes) {
    return bytes.size() >= 8 && bytes.substr(4, 4) == "TFL3";
}

/// Formats that users take for one of the two, or that hold one.
void refuse_other_formats(const InputFile& file, std::string_view bytes) {
    refuse_lfs_pointer(file, bytes);
    const std::string_view identifier = bytes.substr(std::min<std::size_t>(4, bytes.size()), 4);
    const char* const kind = bytes.starts_with("PK\3\4") ? "a zip archive, such as a PyTorch, Keras or MediaPipe file"
                             : bytes.starts_with("\x89HDF")  ? "an HDF5 file"
                             : bytes.starts_with("\x1f\x8b") ? "compressed with gzip"
                             : bytes.starts_with("GGUF")     ? "a GGUF file"
                             : bytes.starts_with("\x80")     ? "a Python pickle"
                             : bytes.starts_with("<")        ? "an HTML or XML page"
                             : identifier == "ORTM"          ? "in ONNX Runtime's own format"
                             : bytes.size() > 9 && bytes.substr(7, 3) == std::string_view("\0{\"", 3)
                                 ? "a safetensors file, which has weights and no graph"
                                 : nullptr;
    if (kind != nullptr)
        file.fail("it is not an ONNX or a TFLite model, but ", kind);
}

Network read_network(const Contents& contents, [[maybe_unused]] const std::filesystem::path* path) {
    const std::string_view bytes = contents.bytes();
    const Part part{"format", is_tflite(bytes) ? "tflite" : "onnx"};
    note_use(part);
    if (!is_tflite(bytes)) {
#if defined(WEFT_EXCEPTIONS)
        if constexpr (is_selected({"format", "onnx"}))
            return read_onnx(contents, path != nullptr ? std::optional(*path) : std::nullopt);
#else
        fail<IoError>(
            "Model: it is not a TFLite model, and reading ONNX needs a library that is built with exceptions");
#endif
    } else if constexpr (is_selected({"format", "tflite"})) {
        if (reinterpret_cast<std::uintptr_t>(bytes.data()) % 16 == 0)
            return read_tflite(bytes);
        const Constant aligned(bytes.size());
        return read_tflite(
            {static_cast<const char*>(std::memcpy(aligned.handle, bytes.data(), bytes.size())), bytes.size()});
    }
    refuse_unselected(part);
}

/// The contents are dropped as soon as they have been read.
std::shared_ptr<Session> load(const InputFile& file, std::unique_ptr<const Contents> contents,
                              const std::filesystem::path* path, Settings settings) {
    if (!is_tflite(contents->bytes()))
        refuse_other_formats(file, contents->bytes());
    const auto read = [&] {
        const ObserverScope unobserved(nullptr);
        Network network = read_network(*contents, path);
        contents.reset();
        return std::make_shared<Session>(std::move(network), std::move(settings));
    };
#if defined(WEFT_EXCEPTIONS)
    try {
        return read();
    } catch (const DeviceError&) {
        throw;
    } catch (const Error& error) {
        file.fail(error.what());
    } catch (const std::bad_alloc&) {
        file.fail_without_memory();
    }
#else
    return read();
#endif
}

std::string list_names(const std::vector<TensorInfo>& tensors) {
    std::string names;
    for (const TensorInfo& tensor : tensors) {
        names += text(names.empty() ? "" : ", ", quoted(tensor.name));
        names += tensor.alias.empty() ? "" : text(" (or ", quoted(tensor.alias), ")");
    }
    return names.empty() ? "none" : names;
}

std::size_t find_name(const std::vector<TensorInfo>& tensors, std::string_view name, const char* kind) {
    for (const std::string TensorInfo::* const member : {&TensorInfo::name, &TensorInfo::alias}) {
        for (std::size_t position = 0; position < tensors.size(); ++position) {
            if (tensors[position].*member == name && !name.empty())
                return position;
        }
    }
    fail<ValueError>("Model: there is no ", kind, " ", quoted(name), "; the ", kind, "s are ", list_names(tensors));
}

void check_input(const TensorInfo& wanted, const Source& given) {
    bool fits_shape = !wanted.has_shape || wanted.shape.size() == given.shape().size();
    for (std::size_t axis = 0; fits_shape && axis < wanted.shape.size(); ++axis)
        fits_shape = wanted.shape[axis] == -1 || wanted.shape[axis] == given.shape()[axis];
    if (fits_shape && wanted.type == name_of(given.type))
        return;
    const std::string message = text("Model: the input ", quoted(wanted.name), " must be ", describe(wanted),
                                     ", but it is ", name_of(given.type), " ", given.shape());
    fits_shape ? fail<ValueError>(message) : fail<ShapeError>(message);
}

SourceList run_session(Session& session, std::size_t entry, SourceList inputs) {
    const ObserverScope planning(nullptr);
    const ReserveScope own_memory(nullptr);
    return within([] { return "Model"; }, [&] { return session.run(entry, std::move(inputs), planning.outer()); });
}

/// A run in a recording. Later runs copy their results to where those of the first lie.
class RecordedRun final : public Action {
public:
    mutable SourceList outputs;

    RecordedRun(std::shared_ptr<Session> session, std::size_t entry, SourceList inputs)
        : Action(Kind::on_host, session->device().synchronizer()), session_(std::move(session)), entry_(entry),
          inputs_(std::move(inputs)) {}

    void run() const override {
        SourceList results = run_session(*session_, entry_, inputs_);
        for (std::size_t i = 0; i < outputs.size(); ++i) {
            if (results[i].shape() != outputs[i].shape() || results[i].type != outputs[i].type)
                fail<ShapeError>("Model: the output ", quoted(session_->interface(entry_).outputs[i].name), " was ",
                                 outputs[i].shape(), " when it was recorded, and is now ", results[i].shape());
        }
        for (std::size_t i = 0; i < outputs.size(); ++i) {
            if (outputs[i].layout.dense_size() != 0)
                session_->device().evaluate(nullptr, {&results[i], 1}, outputs[i]);
        }
        if (outputs.empty())
            outputs = std::move(results);
    }

    void submit() const override {}

private:
    std::shared_ptr<Session> session_;
    std::size_t entry_;
    SourceList inputs_;
};

} // namespace

std::string describe(const TensorInfo& tensor) {
    std::string axes;
    for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
        const std::string name = tensor.axis_names[axis].empty() ? "?" : printable(tensor.axis_names[axis]);
        axes += text(axis == 0 ? "" : ", ", tensor.shape[axis] < 0 ? name : text(tensor.shape[axis]));
    }
    return text(tensor.type.empty() ? "a tensor" : tensor.type,
                tensor.has_shape ? text(" (", axes, tensor.shape.size() == 1 ? ",)" : ")") : " of any shape");
}

Runner::Runner(const std::filesystem::path& path, Settings settings) {
    const InputFile file("Model", path);
    session_ = load(file, std::make_unique<const Contents>(file), &path, std::move(settings));
}

Runner::Runner(std::span<const std::byte> bytes, Settings settings) {
    const std::string_view contents(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    const InputFile file("Model", FileContents{contents});
    session_ = load(file, std::make_unique<const Contents>(contents), nullptr, std::move(settings));
}

const std::vector<TensorInfo>& Runner::inputs() const {
    return session_->interface(entry_).inputs;
}

const std::vector<TensorInfo>& Runner::outputs() const {
    return session_->interface(entry_).outputs;
}

std::vector<std::string> Runner::signatures() const {
    std::vector<std::string> names;
    for (const Entry& entry : session_->network().entries) {
        if (!entry.name.empty())
            names.push_back(entry.name);
    }
    return names;
}

Runner Runner::signature(std::string_view name) const {
    const std::vector<Entry>& entries = session_->network().entries;
    Runner other = *this;
    for (other.entry_ = 0; other.entry_ < entries.size(); ++other.entry_) {
        if (entries[other.entry_].name == name)
            return other;
    }
    std::vector<TensorInfo> names;
    for (const std::string& known : signatures())
        names.push_back({known});
    fail<ValueError>("Model: there is no signature ", quoted(name), "; the signatures are ", list_names(names));
}

SourceList Runner::run(std::span<const NamedSource> given) const {
    const std::vector<TensorInfo>& wanted = inputs();
    SourceList ordered(wanted.size());
    RecycledVector<bool> is_given(wanted.size());
    for (std::size_t i = 0; i < given.size(); ++i) {
        const std::size_t position = given[i].name.empty() ? i : find_name(wanted, given[i].name, "input");
        if (position >= wanted.size())
            fail<ValueError>("Model: it gets ", given.size(), " inputs, but its inputs are ", list_names(wanted));
        if (is_given[position])
            fail<ValueError>("Model: the input ", quoted(wanted[position].name), " is given twice");
        check_input(wanted[position], given[i].source);
        is_given[position] = true;
        ordered[position] = given[i].source;
    }
    for (std::size_t position = 0; position < wanted.size(); ++position) {
        if (!is_given[position])
            fail<ValueError>("Model: the input ", quoted(wanted[position].name), ", ", describe(wanted[position]),
                             ", is missing");
    }
    WorkKeeper* const recorder = current_recorder();
    if (recorder == nullptr)
        return run_session(*session_, entry_, std::move(ordered));
    for (const Source& input : ordered)
        recorder->use(input.is_memory() ? input.origin : nullptr, false);
    const std::shared_ptr<const RecordedRun> run = std::make_shared<const RecordedRun>(session_, entry_, ordered);
    recorder->perform(run, "a model");
    for (const Source& output : run->outputs)
        recorder->use(output.origin, true);
    return run->outputs;
}

void Runner::reset_state() const {
    session_->reset_state();
}

std::string Runner::explain() const {
    return session_->explain(entry_);
}

std::int64_t Runner::peak_bytes() const {
    return static_cast<std::int64_t>(session_->peak_bytes(entry_));
}

std::size_t Runner::find_output(std::string_view name) const {
    return find_name(outputs(), name, "output");
}

void Runner::check_output(std::span<const Source> results, std::size_t position, DType type) const {
    if (position >= results.size())
        fail<ValueError>("Model: there is no output ", static_cast<Index>(position), "; the outputs are ",
                         list_names(outputs()));
    if (results[position].type != type)
        fail<ValueError>("Model: the output ", quoted(outputs()[position].name), " is ",
                         name_of(results[position].type), ", not ", name_of(type));
}

} // namespace weft::detail::model
