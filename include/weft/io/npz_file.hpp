#pragma once

// A .npz file is a zip archive of .npy files.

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
#include <weft/io/unicode.hpp>
#include <weft/io/zip_reader.hpp>
#include <weft/io/zip_writer.hpp>

#include <cstddef>
#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <ranges>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {

inline constexpr std::string_view npy_extension = ".npy";

/// The file stays open, so its arrays match its list of contents even if another takes its name.
struct OpenNpz {
    /// From a path, or from `FileContents`.
    template <class From>
    OpenNpz(const From& from, const LoadArrayOptions& load_options)
        : options(check_options("NpzFile", load_options)), file("NpzFile", from),
          archive(file.within_memory([&] { return ZipReader(file, options); })) {
        file.within_memory([&] { list_entries(); });
    }

    void list_entries() {
        for (const zip_stat_t& member : archive.members()) {
            std::string name = member.name;
            // Archivers add folders, and on macOS the files' attributes.
            if (name.ends_with('/') || name.starts_with("__MACOSX/"))
                continue;
            if (name.ends_with(npy_extension))
                name.resize(name.size() - npy_extension.size());
            // As in NumPy, a member that was added later replaces its namesake.
            entries[name] = &member;
        }
    }

    [[nodiscard]] const zip_stat_t& entry(const std::string& name) const {
        if (!entries.contains(name))
            file.fail("it has no array named ", excerpt(name));
        return *entries.at(name);
    }

    NpyHeader header(const std::string& name) {
        const Lock lock(mutex);
        ZipMember member(archive, entry(name), options);
        return read_npy_header(member, options);
    }

    template <class T>
    Source read(const std::string& name) {
        const Lock lock(mutex);
        ZipMember member(archive, entry(name), options);
        Source array = read_npy<T>("NpzFile", member, options);
        member.verify();
        return array;
    }

    LoadArrayOptions options;
    InputFile file;
    ZipReader archive;
    std::map<std::string, const zip_stat_t*> entries;
    Mutex mutex;
};

inline void check_npz_names(const std::vector<NamedTensor>& tensors) {
    constexpr std::size_t longest = 0xffff - npy_extension.size();
    std::set<std::string_view> names;
    for (const NamedTensor& tensor : tensors) {
        const std::string& name = NamedTensorAccess::name(tensor);
        if (!names.insert(name).second)
            fail<ValueError>("save_npz: the name ", excerpt(name), " is given twice");
        if (name.size() > longest || name.find('\0') != std::string::npos || !is_utf8(name))
            fail<ValueError>("save_npz: a name must be UTF-8 of at most ", longest,
                             " bytes, none of them zero, but got ", excerpt(name));
    }
}

/// NumPy has no `bfloat16`.
inline Source in_numpy_type(const File& file, const Source& host) {
    if (host.type != DType::bf16)
        return host;
    Source wide = allocate<Cpu>("save_npz", DType::f32, host.shape());
    convert_npy_elements<DType::bf16>(file, host.host_address(), reinterpret_cast<float*>(wide.host_address()),
                                      byte_count(host) / sizeof(bfloat16));
    return wide;
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ISA {

/// An open .npz archive, whose arrays are read when they are asked for. Copies and threads may share it.
class NpzFile {
public:
    /// Reads the list of contents. Throws IoError for a missing, damaged or incomplete file.
    WEFT_TAGGED explicit NpzFile(const std::filesystem::path& path, const LoadArrayOptions& options = {})
        : open_(std::make_shared<detail::OpenNpz>(path, options)) {}

    /// The names of the arrays, sorted.
    WEFT_TAGGED [[nodiscard]] std::vector<std::string> names() const {
        std::vector<std::string> result;
        result.reserve(open_->entries.size());
        for (const auto& [name, entry] : open_->entries)
            result.push_back(name);
        return result;
    }

    /// Whether there is an array of this name. The functions below throw IoError if there is none, or if it is damaged
    /// or does not hold numbers.
    WEFT_TAGGED [[nodiscard]] bool contains(const std::string& name) const { return open_->entries.contains(name); }

    /// An array's shape.
    WEFT_TAGGED [[nodiscard]] Shape shape(const std::string& name) const { return open_->header(name).shape; }

    /// NumPy's name for an array's element type, such as "float32".
    WEFT_TAGGED [[nodiscard]] std::string dtype(const std::string& name) const {
        return detail::numpy_name(open_->header(name));
    }

    /// An array, converted as by `load_npy<T>`. Throws IoError if `T` cannot hold its type or one of its numbers.
    template <detail::Element T, Backend B = Cpu>
    WEFT_TAGGED [[nodiscard]] Tensor<T, B> load(const std::string& name) const {
        return detail::from_host<T, B>(open_->read<detail::canonical_t<T>>(name));
    }

private:
    std::shared_ptr<detail::OpenNpz> open_;
};

/// For `save_npz`.
struct SaveNpzOptions {
    /// Whether to deflate the arrays, as `numpy.savez_compressed` does.
    bool compress = false;
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// Writes arrays, each as `save_npy` would. Throws ValueError for a name that is repeated or not UTF-8. Throws IoError
/// on failure, and then leaves any earlier file as it was.
inline void save_npz(const std::filesystem::path& path, const std::vector<NamedTensor>& tensors,
                     const SaveNpzOptions& options = {}) {
    detail::check_npz_names(tensors);
    detail::OutputFile file("save_npz", path);
    // libzip reads the members only as it finishes the archive.
    std::deque<std::string> headers;
    std::deque<detail::Source> arrays;
    detail::ZipWriter archive(file);
    for (const NamedTensor& tensor : tensors) {
        const detail::Source& host =
            arrays.emplace_back(detail::in_numpy_type(file, detail::NamedTensorAccess::host(tensor)));
        archive.add(detail::text(detail::NamedTensorAccess::name(tensor), detail::npy_extension),
                    headers.emplace_back(detail::format_npy_header(host.type, host.shape())),
                    {reinterpret_cast<const char*>(host.host_address()), detail::byte_count(host)}, options.compress);
    }
    archive.finish();
    file.commit();
}

/// The same for a map, or any other range of pairs of a name and an expression.
template <std::ranges::input_range Pairs>
    requires(Expression<typename std::ranges::range_value_t<Pairs>::second_type>)
void save_npz(const std::filesystem::path& path, const Pairs& tensors, const SaveNpzOptions& options = {}) {
    save_npz(path, std::vector<NamedTensor>(tensors.begin(), tensors.end()), options);
}

} // namespace WEFT_ABI
} // namespace weft
