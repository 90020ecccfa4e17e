// Catch2 v2's implementation and `main`. Version 3 has them in a library.

#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
