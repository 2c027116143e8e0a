// What the card's compiler builds in. `sunfleck c++` compiles a source twice, with
// SUNFLECK_ASCENDC_SIDE set to AIC and to AIV, and rewrites kernels and launches into uses of this
// header. src/language/rewriter.hpp shows how.
#pragma once

#include <cassert>
#include <cfloat>
#include <climits>
#include <tuple>
#include <utility>

#include "ascendc/constants.h"
#include "ascendc/debug.h"
#include "ascendc/launch.h"
#include "ascendc/sync.h"
#include "ascendc/utility.h"

#define ASCEND_IS_AIC constexpr(::g_coreType == ::AscendC::AIC)
#define ASCEND_IS_AIV constexpr(::g_coreType == ::AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(::g_coreType != ::AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(::g_coreType != ::AscendC::AIV)
constexpr int32_t g_coreType = SUNFLECK_ASCENDC_SIDE;

#define __host__
#define __kfc_workspace__
#define __schedmode__(mode)
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)

/// The vendor's checks for its own debugging on a CPU. The card skips them.
#define ASCENDC_ASSERT(condition, ...) ascendc_assert(condition)
#ifndef ASSERT
#define ASSERT(condition) ascendc_assert(condition)
#endif

namespace sunfleck::ascend::detail {

constexpr BlockShape mixed(int cubes, int vectors) {
    return cubes == 0 && vectors == 1   ? BlockShape::kVector
           : cubes == 1 && vectors == 0 ? BlockShape::kCube
           : cubes == 1 && vectors == 1 ? BlockShape::kCubeAndVector
           : cubes == 1 && vectors == 2 ? BlockShape::kCubeAndTwoVectors
                                        : BlockShape::kUnstated;
}

template <int kCubes, int kVectors>
constexpr BlockShape stated_shape() {
    static_assert(mixed(kCubes, kVectors) != BlockShape::kUnstated,
                  "__mix__ takes (1, 2), (1, 1), (1, 0) or (0, 1)");
    return mixed(kCubes, kVectors);
}

template <class... Parameters, size_t... kIndex>
void call_with(void (*function)(Parameters...), [[maybe_unused]] void* const* arguments,
               std::index_sequence<kIndex...> /*indices*/) {
    function(*static_cast<std::remove_reference_t<Parameters>*>(arguments[kIndex])...);
}

template <class... Parameters>
void call_with(void (*function)(Parameters...), const void* arguments) {
    call_with(function, static_cast<void* const*>(arguments),
              std::index_sequence_for<Parameters...>());
}

template <class Body>
void run_half(const void* arguments) {
    call_with(Body::sunfleck_function(), arguments);
}

/// The driver knows these by their name. The first two fields are not 0, or they would have no
/// bytes in the object file.
template <class Body>
__attribute__((used)) inline KernelRecord kernel_record{1, 1, &run_half<Body>};

/// The driver knows these by their name too. They are the vector side's only constructors.
template <class Body>
__attribute__((used, constructor(101))) void enrol() {
    enrol_vector_half(kernel_record<Body>);
}

template <class Body, class... Arguments>
void enter_kernel(BlockShape shape, Site site, Arguments&... arguments) {
    constexpr bool kIsVector = g_coreType == AscendC::AIV;
    if constexpr (kIsVector) {
        [[maybe_unused]] const auto instantiated = &enrol<Body>;
    }
    // Only this cast takes away `__restrict` as well as `volatile`.
    const void* addresses[] = {(const void*)__builtin_addressof(arguments)..., nullptr};
    LaunchConfiguration::call(kernel_record<Body>, kIsVector, shape,
                              SUNFLECK_ASCENDC_AUTO_SYNC != 0, addresses, site);
}

/// A built-in variable of the card's compiler. It is no macro, so a local variable may hide it.
template <uint32_t CoreIdentity::*kField>
struct IdentityVariable {
    operator int64_t() const { return current_core().identity().*kField; }
};

}  // namespace sunfleck::ascend::detail

inline constexpr AscendC::detail::IdentityVariable<&AscendC::detail::CoreIdentity::block> block_idx;
inline constexpr AscendC::detail::IdentityVariable<&AscendC::detail::CoreIdentity::blocks>
    block_num;
inline int64_t get_block_idx() { return block_idx; }
inline int64_t get_block_num() { return block_num; }
inline int64_t get_subblockid() { return AscendC::GetSubBlockIdx(); }
inline int64_t get_subblockdim() { return AscendC::GetSubBlockNum(); }
inline void icache_preload(int64_t /*length*/) {}

SUNFLECK_ASCEND_EXTREME(max, >)

namespace AscendC::Std {
using std::forward_as_tuple;
using std::get;
using std::index_sequence;
using std::make_index_sequence;
using std::make_tuple;
using std::tie;
using std::tuple;
using std::tuple_element;
using std::tuple_size;
using std::tuple_size_v;
}  // namespace AscendC::Std
