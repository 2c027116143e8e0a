// The standard headers that tt-metal's build gives every kernel. They can be compiled ahead.
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>
