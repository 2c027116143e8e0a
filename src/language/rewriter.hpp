// Turns AscendC's extensions into C++ that uses device/ascendc/language.h.
//
// It works on preprocessed text, so macros are gone and headers are included. Every token stays on
// its line, except the numbers of a launch, so errors and debuggers name the user's own lines.
//
//     kernel<T><<<8, 0, stream>>>(x)     (LaunchConfiguration(here, 8, 0, stream), kernel<T>(x))
//
//     __global__ __vector__              void kernel(T* x) {
//     void kernel(T* x) {                    struct body { static void kernel(T* x) {
//         ...                                    ...
//     }                                      } }; enter_kernel<body>(vector cores, here, x); }
//
// So a kernel is an ordinary function that starts its own body on the cores. It can be overloaded,
// declared in one file and defined in another, or called through a pointer.
#pragma once

#include <set>
#include <stdexcept>
#include <string>
#include <string_view>

namespace sunfleck::language {

/// Its text is for the user, and starts with the file and line where there is one.
struct CompileError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The `__aicore__` functions that are not marked inline, so that a source may call another's. The
/// names have no scope and no spaces.
struct DeviceFunctions {
    std::set<std::string> declared;  ///< without a body
    std::set<std::string> defined;
};

struct Rewritten {
    std::string text;
    /// Whether some kernel that it defines may run on such cores.
    bool needs_cube = false;
    bool needs_vector = false;
    DeviceFunctions device_functions;
};

/// Throws CompileError.
Rewritten rewrite(std::string_view preprocessed);

}  // namespace sunfleck::language
