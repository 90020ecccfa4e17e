// An OpenCL.dll without platforms, which counts how often it is asked for them.

#if defined(_WIN32)

namespace {
int calls = 0;
}

extern "C" __declspec(dllexport) int clGetPlatformIDs(unsigned /*room*/, void** /*platforms*/, unsigned* /*count*/) {
    constexpr int no_platform = -1001;
    ++calls;
    return no_platform;
}

extern "C" __declspec(dllexport) int call_count() {
    return calls;
}

#endif
