#pragma once

// Turns source into a kernel, by way of the disk cache.

#include <weft/core/catching.hpp>
#include <weft/core/config.hpp>
#include <weft/core/counters.hpp>
#include <weft/core/error.hpp>
#include <weft/core/message.hpp>
#include <weft/opencl/runtime/clhpp.hpp>
#include <weft/opencl/runtime/devices.hpp>
#include <weft/opencl/runtime/disk_cache.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

WEFT_BEGIN_COLD

namespace weft::detail::driver {
inline namespace WEFT_ABI {

/// Every program has one kernel, of this name.
inline constexpr const char* kernel_name = "weft";

class Builder {
public:
    Builder(weft_clhpp::Context context, const DeviceInfo& device,
            DiskCache cache = DiskCache(DiskCache::default_folder()))
        : context_(std::move(context)), device_(&device), cache_(std::move(cache)),
          options_(text("-w", device.has_exact_division ? " -cl-fp32-correctly-rounded-divide-sqrt" : "",
                        device.has_fma ? "" : " -DEMULATES_FMA", device.has_half ? " -DCONVERTS_HALF" : "")) {}

    /// Throws DeviceError, with the compiler's log, if the source does not build.
    [[nodiscard]] weft_clhpp::Kernel build(const std::string& source) {
        {
            const std::lock_guard<std::mutex> lock(mutex_);
            if (const Ahead::node_type ready = ahead_.extract(source))
                return ready.mapped();
        }
        weft_clhpp::Kernel kernel = compile(source);
        const std::lock_guard<std::mutex> lock(mutex_);
        hashes_.insert(std::hash<std::string>()(source));
        return kernel;
    }

    /// Builds a kernel that `build` will soon be asked for, unless it has been. Many threads may do so at once.
    void build_ahead(const std::string& source) {
        {
            const std::lock_guard<std::mutex> lock(mutex_);
            if (!hashes_.insert(std::hash<std::string>()(source)).second)
                return;
        }
        weft_clhpp::Kernel kernel = compile(source);
        const std::lock_guard<std::mutex> lock(mutex_);
        ahead_.emplace(source, std::move(kernel));
    }

    /// Whether the driver builds kernels that use wgmma.
    [[nodiscard]] bool builds_warpgroups() {
        if (warpgroups_ == Support::unknown) {
            const std::exception_ptr failure = failure_of([&] {
                static_cast<void>(compile(R"(kernel void weft() { __asm__ volatile("wgmma.fence.sync.aligned;"); })"));
            });
            warpgroups_ = failure == nullptr ? Support::present : Support::absent;
        }
        return warpgroups_ == Support::present;
    }

    void release() {
        const std::lock_guard<std::mutex> lock(mutex_);
        hashes_ = {};
        ahead_ = {};
    }

    /// Text that is kept on the disk for this device and driver, or none.
    [[nodiscard]] std::string load_note(const std::string& name) const {
        const DiskCache::Binary note = cache_.load(key_of(name));
        return {note.begin(), note.end()};
    }

    void save_note(const std::string& name, const std::string& note) const {
        cache_.save(key_of(name), {note.begin(), note.end()});
    }

private:
    enum class Support : std::uint8_t { unknown, present, absent };

    using Ahead = std::map<std::string, weft_clhpp::Kernel>;

    [[nodiscard]] std::string key_of(const std::string& source) const {
        return text(device_->description.platform, "\n", device_->description.name, "\n", device_->driver_version, "\n",
                    options_, "\n", source);
    }

    [[nodiscard]] weft_clhpp::Kernel compile(const std::string& source) const {
        const std::string key = key_of(source);
        // Optional features are declared only in OpenCL C 3.0, so a kernel that asks about them is built as that.
        const bool asks = (device_->has_integer_dot || device_->has_shuffles) && device_->has_opencl_3 &&
                          source.find("__opencl_c_") != std::string::npos;
        const std::string options = asks ? options_ + " -cl-std=CL3.0" : options_;
        cl_int status = CL_SUCCESS;
        if (const DiskCache::Binary saved = cache_.load(key); !saved.empty()) {
            const weft_clhpp::Program program(context_, {device_->handle}, {saved}, nullptr, &status);
            weft_clhpp::Kernel kernel = finish(program, options, status);
            if (status == CL_SUCCESS)
                return kernel;
        }

        weft_clhpp::Program program(context_, source, false, &status);
        weft_clhpp::Kernel kernel = finish(program, options, status);
        if (status == CL_BUILD_PROGRAM_FAILURE && device_->has_warpgroups) {
            if (const DiskCache::Binary ptx = retargeted(program); !ptx.empty()) {
                program = weft_clhpp::Program(context_, {device_->handle}, {ptx}, nullptr, &status);
                kernel = finish(program, options, status);
            }
        }
        if (status != CL_SUCCESS)
            fail<DeviceError>("OpenCL: building a kernel for ", device_->description.name, " failed with error ",
                              status, cause_of(status), ":\n",
                              trimmed(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_->handle)));
        counters.programs_built.fetch_add(1, std::memory_order_relaxed);
        // Only now is the binary complete: some drivers compile when the kernel is created.
        if (cache_.is_enabled()) {
            const std::vector<DiskCache::Binary> binaries = program.getInfo<CL_PROGRAM_BINARIES>(&status);
            if (status == CL_SUCCESS && binaries.size() == 1)
                cache_.save(key, binaries[0]);
        }
        return kernel;
    }

    /// NVIDIA's compiler writes PTX for sm_90, and its assembler then refuses wgmma, which only sm_90a has. No option
    /// names that target, so this changes it in the PTX, which is the program's binary. Empty if there is none.
    static DiskCache::Binary retargeted(const weft_clhpp::Program& program) {
        constexpr std::string_view target = ".target sm_90";
        cl_int status = CL_SUCCESS;
        std::vector<DiskCache::Binary> binaries = program.getInfo<CL_PROGRAM_BINARIES>(&status);
        if (status != CL_SUCCESS || binaries.size() != 1)
            return {};
        DiskCache::Binary& ptx = binaries[0];
        const DiskCache::Binary::iterator found = std::search(ptx.begin(), ptx.end(), target.begin(), target.end());
        if (found == ptx.end())
            return {};
        ptx.insert(found + std::ssize(target), 'a');
        return std::move(ptx);
    }

    /// Builds a program whose creation gave `status`, and leaves the first failure there.
    weft_clhpp::Kernel finish(const weft_clhpp::Program& program, const std::string& options, cl_int& status) const {
        if (status == CL_SUCCESS)
            status = program.build(std::vector<weft_clhpp::Device>{device_->handle}, options.c_str());
        return status == CL_SUCCESS ? weft_clhpp::Kernel(program, kernel_name, &status) : weft_clhpp::Kernel();
    }

    weft_clhpp::Context context_;
    const DeviceInfo* device_;
    DiskCache cache_;
    std::string options_;
    std::mutex mutex_;
    std::set<std::size_t> hashes_; // of the sources so far
    Ahead ahead_;
    std::atomic<Support> warpgroups_{Support::unknown};
};

} // namespace WEFT_ABI
} // namespace weft::detail::driver

WEFT_END_COLD
