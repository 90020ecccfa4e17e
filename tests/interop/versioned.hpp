#pragma once

// The versioned tensor of DLPack 1.0, for older headers.

#include <weft/interop/dlpack.hpp>

#include <cstdint>

#if !defined(DLPACK_MAJOR_VERSION)
struct DLPackVersion {
    std::uint32_t major;
    std::uint32_t minor;
};

struct DLManagedTensorVersioned {
    DLPackVersion version;
    void* manager_ctx;
    void (*deleter)(DLManagedTensorVersioned* self);
    std::uint64_t flags;
    DLTensor dl_tensor;
};
#endif
