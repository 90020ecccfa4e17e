// Twice loads a shared library, calls it and closes it. This program has neither weft nor OpenCL. It does have the
// C++ library, which would bind to the shared library's templates, and so keep it loaded, if that brought it in.

#include <iostream>

#include <dlfcn.h>

int main(int count, char** arguments) {
    for (int round = 0; round < 2; ++round) {
        void* const library = count == 2 ? dlopen(arguments[1], RTLD_NOW) : nullptr;
        if (library == nullptr)
            return 1;
        reinterpret_cast<void (*)()>(dlsym(library, "compute"))();
        dlclose(library);
        // Its workers are still there, and would crash only now and then without their code.
        if (dlopen(arguments[1], RTLD_NOW | RTLD_NOLOAD) == nullptr) {
            std::cout << "the library is gone\n";
            return 1;
        }
    }
}
