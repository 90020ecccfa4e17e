#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/platform/mutex.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/source.hpp>
#include <weft/core/tensor.hpp>
#include <weft/io/array_options.hpp>
#include <weft/io/file.hpp>
#include <weft/io/host.hpp>
#include <weft/io/named_tensor.hpp>
#include <weft/io/npy.hpp>
#include <weft/io/output_file.hpp>
#include <weft/io/safetensors_header.hpp>
#include <weft/io/safetensors_index.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The file stays open, so its tensors match its header even if another takes its name.
struct OpenSafetensors {
    /// From a path, or from `FileContents`.
    template <class From>
    OpenSafetensors(const From& from, const LoadArrayOptions& load_options)
        : options(check_options("SafetensorsFile", load_options)), file("SafetensorsFile", from),
          header(file.within_memory([&] { return read_safetensors_header(file, options); })), start(file.position()) {}

    [[nodiscard]] const SafetensorsEntry& entry(const std::string& name) const { return header.entries.at(name); }

    template <class T>
    Source read(const std::string& name) {
        const SafetensorsEntry& found = entry(name);
        const SafetensorsType& stored = *find_safetensors_type(found.dtype);
        if (!stored.type)
            file.fail(excerpt(name), " holds ", stored.name, ", for which there is no element type");
        const bool paired = options.complex_as_pairs && is_complex(*stored.type) && !Complex<T>;
        const DType type = paired ? part_dtype(*stored.type) : *stored.type;
        const Shape shape = paired ? paired_shape(file, found.shape, options) : found.shape;
        if (!loadable(type, dtype_of<T>))
            file.fail(name_of(dtype_of<T>), " cannot hold the ", stored.name, " elements of ", excerpt(name),
                      "; load them as ", name_of(type), ", then use wf::cast or wf::saturate_cast");
        const Lock lock(mutex);
        file.seek(start + static_cast<std::uint64_t>(found.offsets[0]));
        return read_array<T>("SafetensorsFile", file,
                             {.shape = shape, .type = part_dtype(type), .is_complex = is_complex(type)}, shape);
    }

    LoadArrayOptions options;
    InputFile file;
    SafetensorsHeader header;
    std::uint64_t start;
    Mutex mutex;
};

/// The tensors of one file, or those that an index lists in its shards.
class SafetensorsShards {
public:
    SafetensorsShards(const std::filesystem::path& path, const LoadArrayOptions& options) {
        if (!is_safetensors_index(path)) {
            OpenSafetensors& only = shards_.try_emplace("", path, options).first->second;
            root_ = &only.file;
            metadata = only.header.metadata;
            for (const auto& [name, entry] : only.header.entries)
                holders.emplace_hint(holders.end(), name, &only);
            return;
        }
        check_options("SafetensorsFile", options);
        InputFile& file = index_file_.emplace("SafetensorsFile", path);
        root_ = &file;
        const SafetensorsIndex index = file.within_memory([&] { return read_safetensors_index(file, options); });
        metadata = index.metadata;
        for (const auto& [name, shard_name] : index.shards) {
            // One shard may have several spellings, and is opened once.
            const std::filesystem::path relative =
                std::filesystem::path(std::u8string(shard_name.begin(), shard_name.end())).lexically_normal();
            const auto [place, is_new] = shards_.try_emplace(relative, path.parent_path() / relative, options);
            OpenSafetensors& shard = place->second;
            if (!shard.header.entries.contains(name))
                file.fail("it lists ", excerpt(name), " in ", excerpt(shard_name), ", which has no such tensor");
            holders.emplace_hint(holders.end(), name, &shard);
            if (is_new)
                metadata.insert(shard.header.metadata.begin(), shard.header.metadata.end());
        }
    }

    [[nodiscard]] OpenSafetensors& holder(const std::string& name) const {
        if (!holders.contains(name))
            root_->fail("it has no tensor named ", excerpt(name));
        return *holders.at(name);
    }

    std::map<std::string, OpenSafetensors*> holders; ///< for each tensor
    std::map<std::string, std::string> metadata;

private:
    std::map<std::filesystem::path, OpenSafetensors> shards_;
    std::optional<InputFile> index_file_;
    const File* root_; // the one that the user named
};

inline const SafetensorsType* safetensors_type_of(const NamedTensor& tensor) {
    const DType type = NamedTensorAccess::host(tensor).type;
    if (type == DType::c128)
        fail<ValueError>("save_safetensors: the format has no ", name_of(type), "; cast it to ", name_of(DType::c64));
    return &*std::ranges::find(safetensors_types, type, &SafetensorsType::type);
}

inline std::string json_text(const nlohmann::json& value) {
    std::string replaced = value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    if (replaced != value.dump(-1, ' ', false, nlohmann::json::error_handler_t::ignore))
        fail<ValueError>("save_safetensors: names and metadata must be UTF-8, but got ", replaced);
    return replaced;
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ISA {

/// An open safetensors file or sharded model, whose tensors are read when they are asked for. Copies and threads may
/// share it.
class SafetensorsFile {
public:
    /// Reads and checks the header, or for a path that ends in ".index.json" the index and the headers of its shards.
    /// Throws IoError for a missing, damaged or incomplete file.
    WEFT_TAGGED explicit SafetensorsFile(const std::filesystem::path& path, const LoadArrayOptions& options = {})
        : open_(std::make_shared<const detail::SafetensorsShards>(path, options)) {}

    /// The names of the tensors, sorted.
    WEFT_TAGGED [[nodiscard]] std::vector<std::string> names() const {
        std::vector<std::string> result;
        result.reserve(open_->holders.size());
        for (const auto& [name, holder] : open_->holders)
            result.push_back(name);
        return result;
    }

    /// Whether there is a tensor of this name. The functions below throw IoError if there is none.
    WEFT_TAGGED [[nodiscard]] bool contains(const std::string& name) const { return open_->holders.contains(name); }

    /// A tensor's shape.
    WEFT_TAGGED [[nodiscard]] Shape shape(const std::string& name) const {
        return open_->holder(name).entry(name).shape;
    }

    /// A tensor's element type as NumPy or PyTorch names it, such as "float32" or "bfloat16".
    WEFT_TAGGED [[nodiscard]] std::string dtype(const std::string& name) const {
        return detail::find_safetensors_type(open_->holder(name).entry(name).dtype)->name;
    }

    /// A tensor, converted as by `load_npy<T>`. Throws IoError if `T` cannot hold its type or one of its numbers.
    template <detail::Element T, Backend B = Cpu>
    WEFT_TAGGED [[nodiscard]] Tensor<T, B> load(const std::string& name) const {
        return detail::from_host<T, B>(open_->holder(name).read<detail::canonical_t<T>>(name));
    }

    /// The file's free text, by key.
    WEFT_TAGGED [[nodiscard]] std::map<std::string, std::string> metadata() const { return open_->metadata; }

private:
    std::shared_ptr<const detail::SafetensorsShards> open_;
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// Writes tensors, each in its own type. Throws ValueError for a repeated or reserved name and for text that is not
/// UTF-8. Throws IoError on failure, and then leaves any earlier file as it was.
inline void save_safetensors(const std::filesystem::path& path, std::vector<NamedTensor> tensors,
                             const std::map<std::string, std::string>& metadata = {}) {
    using Access = detail::NamedTensorAccess;
    std::ranges::sort(tensors, [](const NamedTensor& a, const NamedTensor& b) {
        const detail::SafetensorsType* first = detail::safetensors_type_of(a);
        const detail::SafetensorsType* second = detail::safetensors_type_of(b);
        return first != second ? first < second : Access::name(a) < Access::name(b);
    });
    std::string header;
    const auto append = [&](const std::string& name, const std::string& value) {
        header += detail::text(header.empty() ? "" : ",", detail::json_text(name), ":", value);
    };
    if (!metadata.empty())
        append(detail::safetensors_metadata_key, detail::json_text(metadata));
    std::set<std::string> names;
    std::size_t offset = 0;
    for (const NamedTensor& tensor : tensors) {
        const std::string& name = Access::name(tensor);
        const std::size_t bytes = detail::byte_count(Access::host(tensor));
        if (name == detail::safetensors_metadata_key || !names.insert(name).second)
            detail::fail<ValueError>("save_safetensors: the name ", detail::excerpt(name), " is ",
                                     names.contains(name) ? "given twice" : "reserved");
        const Shape& shape = Access::host(tensor).shape();
        append(name, detail::text(R"({"dtype":")", detail::safetensors_type_of(tensor)->code, R"(","shape":)",
                                  detail::json_text(std::vector<std::int64_t>(shape.begin(), shape.end())),
                                  R"(,"data_offsets":[)", offset, ",", offset + bytes, "]}"));
        offset += bytes;
    }
    header = "{" + header + "}";
    header.append((8 - header.size() % 8) % 8, ' ');
    const std::uint64_t length = header.size();
    if (length > detail::max_safetensors_header)
        detail::fail<ValueError>("save_safetensors: the names and metadata take ", length, " bytes, and the limit is ",
                                 detail::max_safetensors_header);

    detail::OutputFile file("save_safetensors", path);
    file.write(&length, sizeof(length));
    file.write(header);
    for (const NamedTensor& tensor : tensors)
        file.write(Access::host(tensor).host_address(), detail::byte_count(Access::host(tensor)));
    file.commit();
}

/// The same for a map, or any other range of pairs of a name and an expression.
template <std::ranges::input_range Pairs>
    requires(Expression<typename std::ranges::range_value_t<Pairs>::second_type>)
void save_safetensors(const std::filesystem::path& path, const Pairs& tensors,
                      const std::map<std::string, std::string>& metadata = {}) {
    save_safetensors(path, std::vector<NamedTensor>(tensors.begin(), tensors.end()), metadata);
}

} // namespace WEFT_ABI
} // namespace weft
