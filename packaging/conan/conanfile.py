"""The Conan 2 recipe of the checkout that holds it: conan create packaging/conan"""

import os

from conan import ConanFile
from conan.errors import ConanInvalidConfiguration
from conan.tools.cmake import CMake, CMakeToolchain, cmake_layout
from conan.tools.files import copy, rmdir

# The packages of ConanCenter that each optional part needs.
PARTS = {
    "eigen": ["eigen/[>=3.4 <6]"],
    "image_io": ["libpng/[>=1.6 <2]", "libjpeg-turbo/[>=2.1 <4]", "zlib/[>=1.2.11 <2]"],
    "model": ["protozero/[>=1.7 <2]", "flatbuffers/[>=2]"],
    "npz": ["libzip/[>=1.7 <2]"],
    "opencl": ["opencl-clhpp-headers/[>=2022]"],
    "safetensors": ["nlohmann_json/[>=3.11 <4]"],
    "tiff": ["libtiff/[>=4.5 <5]"],
}


class Weft(ConanFile):
    name = "weft"
    version = "0.1.0"
    description = "Tensor expressions, fused on CPU and GPU"
    license = "MIT"
    # A user's project builds weft::compiled and weft::model from the installed sources, so one package serves all.
    package_type = "header-library"
    settings = "os", "arch", "compiler", "build_type"
    options = {"system_dependencies": [True, False], **{f"with_{part}": [True, False] for part in PARTS}}
    default_options = dict.fromkeys(options, False)

    def export_sources(self):
        root = os.path.join(self.recipe_folder, "..", "..")
        for folder in ("cmake", "include", "src"):
            copy(self, "*", os.path.join(root, folder), os.path.join(self.export_sources_folder, folder))
        for name in ("CMakeLists.txt", "LICENSE"):
            copy(self, name, root, self.export_sources_folder, excludes="*/*")

    def requirements(self):
        if self.options.system_dependencies:
            return
        self.requires("xsimd/[>=8.1 <15]")
        for part, packages in PARTS.items():
            for package in packages if self.options.get_safe(f"with_{part}") else ():
                self.requires(package, transitive_headers=True, transitive_libs=True)

    def validate(self):
        if self.settings.compiler == "msvc":
            raise ConanInvalidConfiguration("weft needs GCC or Clang; with Visual Studio, use clang-cl")

    def package_id(self):
        self.info.clear()

    def layout(self):
        cmake_layout(self)

    def generate(self):
        CMakeToolchain(self).generate()

    def build(self):
        CMake(self).configure()

    def package(self):
        CMake(self).install()
        rmdir(self, os.path.join(self.package_folder, "share", "doc"))
        copy(self, "LICENSE", self.source_folder, os.path.join(self.package_folder, "licenses"))

    def package_info(self):
        # weft's own CMake package defines the targets, and finds the dependencies in the paths that Conan gives it.
        self.cpp_info.set_property("cmake_find_mode", "none")
        self.cpp_info.builddirs = [os.path.join("share", "cmake", "weft")]
        self.cpp_info.bindirs = []
        self.cpp_info.libdirs = []
