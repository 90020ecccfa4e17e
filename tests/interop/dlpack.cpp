// What NumPy cannot be made to send. numpy/ exchanges tensors with NumPy itself.

#include "interop/versioned.hpp"
#include "support/backends.hpp"

#include <array>
#include <cstdint>
#include <utility>

namespace {

/// Another library's tensor of (2, 3), which counts the calls of its deleter.
template <class Managed = DLManagedTensor>
struct Produced {
    std::array<int, 8> elements{0, 1, 2, 3, 4, 5, 6, 7};
    std::array<std::int64_t, 2> shape{2, 3};
    int deletions = 0;
    Managed managed{}; // NOLINT(bugprone-invalid-enum-default-initialization): the device is set below

    Produced() {
        managed.dl_tensor = {elements.data(), {kDLCPU, 0}, 2, {kDLInt, 32, 1}, shape.data(), nullptr, 0};
        managed.manager_ctx = &deletions;
        managed.deleter = [](Managed* self) { ++*static_cast<int*>(self->manager_ctx); };
    }
};

} // namespace

TEST_CASE("a DLPack tensor is deleted once, after the last expression that reads it") {
    Produced produced;
    produced.managed.dl_tensor.byte_offset = 2 * sizeof(int);
    {
        const auto lazy = wf::from_dlpack<int>(&produced.managed) + 1;
        CHECK(produced.deletions == 0);
        CHECK_ELEMENTS(lazy, {{2, 3}, {3, 4, 5, 6, 7, 8}});
    }
    CHECK(produced.deletions == 1);
    produced.managed.deleter = nullptr;
    CHECK(wf::from_dlpack<int>(&produced.managed).size() == 6);
}

TEST_CASE("a refused DLPack tensor stays with its caller") {
    const auto refusal = [](void (*spoil)(DLTensor&)) {
        Produced produced;
        spoil(produced.managed.dl_tensor);
        const auto message = test::message_of<wf::Error>([&] { return wf::from_dlpack<int>(&produced.managed); });
        CHECK(produced.deletions == 0);
        return message;
    };
    CHECK(refusal([](DLTensor& t) { t.dtype.code = kDLFloat; }) == "from_dlpack: the elements are float, not int32");
    CHECK(refusal([](DLTensor& t) { t.dtype.lanes = 4; }) ==
          "from_dlpack: weft has no element type with code 0, 32 bits and 4 lanes");
    CHECK(refusal([](DLTensor& t) { t.device.device_type = kDLCUDA; }) ==
          "from_dlpack: the tensor is on a device of type 2; move it to the host first");
    CHECK(refusal([](DLTensor& t) { t.ndim = -1; }) == "from_dlpack: a tensor has 0 to 8 axes, not -1");
    CHECK(refusal([](DLTensor& t) { t.shape = nullptr; }) == "from_dlpack: the shape is null, for 2 axes");
    CHECK(refusal([](DLTensor& t) { t.data = nullptr; }) == "from_dlpack: the data pointer is null, for shape (2, 3)");
    CHECK(refusal([](DLTensor& t) { t.byte_offset = 1; }) ==
          "from_dlpack: the int32 elements are not aligned to 4 bytes");
    CHECK(refusal([](DLTensor& t) { t.shape[0] = -2; }).starts_with("from_dlpack: "));
    CHECK_THROWS_AS(wf::from_dlpack<int>(static_cast<DLManagedTensor*>(nullptr)), wf::ValueError);
}

TEST_CASE("a versioned DLPack tensor says whether it is read-only") {
    wf::Tensor<int> a = {1, 2};
    for (const bool is_const : {false, true}) {
        auto* const managed = is_const ? wf::to_dlpack<DLManagedTensorVersioned>(std::as_const(a))
                                       : wf::to_dlpack<DLManagedTensorVersioned>(a);
        CHECK(managed->version.major == 1);
        CHECK(managed->flags == (is_const ? 1U : 0U));
        if (is_const)
            CHECK_ERROR(wf::ValueError, "from_dlpack: the tensor is read-only; say from_dlpack<const T>",
                        wf::from_dlpack<int>(managed));
        CHECK(wf::from_dlpack<const int>(managed).data() == a.data());
    }
    Produced<DLManagedTensorVersioned> future;
    future.managed.version.major = 2;
    CHECK_ERROR(wf::ValueError, "from_dlpack: weft reads major version 1, not 2",
                wf::from_dlpack<int>(&future.managed));
}

TEST_CASE("an exported tensor keeps its elements until its deleter is called") {
    DLManagedTensor* const managed = wf::to_dlpack(wf::Tensor<int>{1, 2, 3});
    const void* const address = managed->dl_tensor.data;
    const wf::Tensor<int> next = {0, 0, 0}; // it would take the memory of a freed one
    CHECK(static_cast<const int*>(address)[2] == 3);
    managed->deleter(managed);
    CHECK(wf::empty<int>({3}).data() == address); // back in the pool

    DLManagedTensor* const brain = wf::to_dlpack(wf::empty<wf::bfloat16>({1}));
    CHECK(brain->dl_tensor.dtype.code == kDLBfloat);
    CHECK(wf::from_dlpack<wf::bfloat16>(brain).size() == 1);
}

TEST_CASE("the manual's DLPack tensor") {
#include "interop/dlpack.inc"
    CHECK(&back(2, 1) == &a(1, 2));
}

TEST_CASE("to_dlpack gives no negative stride") {
    wf::Tensor<int> a = {{1, 2, 3}};
    const wf::View<int> copied = wf::from_dlpack<int>(wf::to_dlpack(wf::flip(a)));
    CHECK(copied.strides() == wf::Shape{3, 1});
    CHECK_ELEMENTS(copied, {{1, 3}, {3, 2, 1}});
    const wf::View<int> shared = wf::from_dlpack<int>(wf::to_dlpack(wf::flip(a, 0)));
    CHECK(shared.data() == a.data());
    CHECK(shared.strides()[0] >= 0);
}
