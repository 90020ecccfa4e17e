#pragma once

// The headers and the short names that the manual's snippets take for granted.

#include "io/files.hpp"
#include "support/backends.hpp"

#include <weft/image.hpp>
#include <weft/io.hpp>
#include <weft/nn.hpp>
#include <weft/opencl.hpp>
#include <weft/weft.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <iostream>
#include <numeric>
#include <sstream>
#include <string>
#include <system_error>
#include <tuple>
#include <vector>

namespace im = weft::image;
namespace nn = weft::nn;
using wf::_;
using wf::range;

namespace test {

/// Collects what goes to `std::cout`, until the end of the scope.
class Printed {
public:
    Printed() = default;
    Printed(const Printed&) = delete;
    Printed& operator=(const Printed&) = delete;
    ~Printed() { std::cout.rdbuf(previous_); }

    /// Ends the collection, since Catch2 reports a failure on the same stream.
    std::string text() {
        std::cout.rdbuf(previous_);
        return stream_.str();
    }

private:
    std::ostringstream stream_;
    std::streambuf* previous_ = std::cout.rdbuf(stream_.rdbuf());
};

/// Makes a new, empty folder the working directory, until the end of the scope.
class InScratchFolder {
public:
    InScratchFolder() { std::filesystem::current_path(folder_.path()); }
    InScratchFolder(const InScratchFolder&) = delete;
    InScratchFolder& operator=(const InScratchFolder&) = delete;
    ~InScratchFolder() {
        std::error_code ignored;
        std::filesystem::current_path(previous_, ignored);
    }

private:
    Folder folder_;
    std::filesystem::path previous_ = std::filesystem::current_path();
};

/// The same, beside the checkout, where the guide's lessons are run.
class BesideCheckout : InScratchFolder {
public:
    BesideCheckout() { std::filesystem::create_directory_symlink(WEFT_TEST_DIR "/..", "weft"); }
};

/// Like `wf::full`, but with no expression to compile.
template <class T>
wf::Tensor<T> filled(const Dims& shape, Real value) {
    return tensor<T>(constant(shape, value));
}

/// A black picture of (H, W) or (H, W, C) with a white square, 16 pixels wide, whose first pixel is (corner, corner).
inline wf::Tensor<std::uint8_t> white_square(const Dims& shape, std::int64_t corner = 16) {
    return tensor<std::uint8_t>(generate(shape, [&](const Dims& at) {
        return std::min(at[0], at[1]) >= corner && std::max(at[0], at[1]) < corner + 16 ? 255 : 0;
    }));
}

/// How many passes `wf::explain` gives for an expression.
int passes(const wf::Expression auto& expression) {
    return std::stoi(wf::explain(expression));
}

} // namespace test
