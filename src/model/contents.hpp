#pragma once

#include <weft/core/platform/mapped_file.hpp>
#include <weft/io/file.hpp>

#include <cstddef>
#include <optional>
#include <string_view>

namespace weft::detail::model {

/// The bytes of a file while it is read: mapped, or in a user's memory.
class Contents {
public:
    explicit Contents(std::string_view in_memory) : bytes_(in_memory) {}

    explicit Contents(const InputFile& file) {
        if (!fits<std::ptrdiff_t>(file.size()))
            file.fail("its ", file.size(), " bytes do not fit the address space");
        bytes_ = mapping_.emplace(file.stream(), static_cast<std::size_t>(file.size())).bytes();
        if (bytes_.size() != file.size())
            file.fail_with_errno();
    }

    [[nodiscard]] std::string_view bytes() const { return bytes_; }

    /// Says that a part has been copied, so that the file and its copies are never all in memory at once.
    void done_with(std::string_view part) const {
        if (mapping_ && part.size() >= (std::size_t{1} << 16U))
            mapping_->release(part);
    }

private:
    std::optional<MappedFile> mapping_;
    std::string_view bytes_;
};

} // namespace weft::detail::model
