#pragma once

// A shared library that uses weft.

#include <weft/weft.hpp>

#if !defined(_WIN32)
#define PLUGIN_API [[gnu::visibility("default")]]
#elif defined(weft_test_plugin_EXPORTS)
#define PLUGIN_API __declspec(dllexport)
#else
#define PLUGIN_API __declspec(dllimport)
#endif

PLUGIN_API weft::Tensor<float> plugin_add(const weft::Tensor<float>& a, const weft::Tensor<float>& b);

/// Takes a tensor over, and keeps it until the library is unloaded.
PLUGIN_API void plugin_keep(weft::Tensor<float>&& tensor);
