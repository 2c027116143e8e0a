// Printing from a kernel. The lines of all cores come out in an order that is the same in each run.
#pragma once

#include "ascendc/scalar.h"
#include "ascendc/tensor.h"

namespace sunfleck::ascend::detail {

/// What C's printf can take in place of `value`.
template <class T>
auto promoted(const T& value) {
    if constexpr (std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>) {
        return static_cast<double>(value);
    } else if constexpr (std::is_class_v<T>) {
        return +value;
    } else {
        return value;
    }
}

template <class T>
op::Printed printed(T value) {
    using Kind = op::Printed::Kind;
    if constexpr (std::is_floating_point_v<T>) {
        return {Kind::kReal, bits_of(static_cast<double>(value))};
    } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
        return {std::is_convertible_v<T, const char*> ? Kind::kText : Kind::kPointer,
                bits_of(value)};
    } else {
        return {std::is_signed_v<T> ? Kind::kSigned : Kind::kUnsigned,
                static_cast<uint64_t>(value)};
    }
}

template <class... Values>
void print(const char* failed_condition, Site site, const char* format = "",
           const Values&... values) {
    const op::Printed all[] = {printed(promoted(values))..., {}};
    issue(op::Print{format, all, sizeof...(values), failed_condition}, site);
}

/// C's vprintf, which these headers do not declare.
__attribute__((visibility("default"))) int print_on_host(const char* format, ...);

template <class T>
void dump_at(Space space, const T* address, uint32_t tag, uint32_t count, Site site) {
    const auto number = reinterpret_cast<uintptr_t>(address);
    issue(
        op::Dump{
            {space, type_of<T>(), true, number, space == Space::kGm ? number : 0}, tag, count, 0},
        site);
}

}  // namespace sunfleck::ascend::detail

namespace AscendC {

/// Each field prints its value as what it is, whatever its length says. Outside a kernel this is
/// C's printf, so that `using namespace AscendC` does no harm.
template <class... Values>
int printf(const char* format, const Values&... values) {
    if (!detail::is_in_kernel()) {
        return detail::print_on_host(format, detail::promoted(values)...);
    }
    detail::print(nullptr, {}, format, values...);
    return 0;
}
template <class... Values>
void PRINTF(const char* format, const Values&... values) {
    AscendC::printf<Values...>(format, values...);
}

/// As on the card, it prints only with -DASCENDC_TIME_STAMP_ON.
inline void PrintTimeStamp([[maybe_unused]] uint32_t id,
                           [[maybe_unused]] detail::Site site = detail::Site::here()) {
#ifdef ASCENDC_TIME_STAMP_ON
    AscendC::printf("descId is %u, timeStamp is %ld.\n", id, GetSystemCycle(site));
#endif
}

struct ShapeInfo {
    ShapeInfo() = default;
    ShapeInfo(uint8_t dimensions, const uint32_t* sizes, DataFormat format = DataFormat::ND)
        : shapeDim(dimensions < K_MAX_DIM ? dimensions : K_MAX_DIM), dataFormat(format) {
        __builtin_memcpy(shape, sizes, shapeDim * sizeof *sizes);
    }

    uint8_t shapeDim = 0;
    uint32_t shape[K_MAX_DIM] = {};
    DataFormat dataFormat = DataFormat::ND;
};

/// Waits for all pipes, and prints the first `count` elements under the number `tag`.
template <class T, template <class> class Tensor>
void DumpTensor(const Tensor<T>& tensor, uint32_t tag, uint32_t count,
                detail::Site site = detail::Site::here()) {
    detail::issue(detail::op::Dump{tensor, tag, count, 0}, site);
}

/// The same, with a line for each row of the shape.
template <class T, template <class> class Tensor>
void DumpTensor(const Tensor<T>& tensor, uint32_t tag, uint32_t count, const ShapeInfo& shape,
                detail::Site site = detail::Site::here()) {
    const uint32_t row = shape.shapeDim == 0 ? 0 : shape.shape[shape.shapeDim - 1];
    detail::issue(detail::op::Dump{tensor, tag, count, row}, site);
}

template <class T, template <class> class Tensor>
void DumpAccChkPoint(const Tensor<T>& tensor, uint32_t tag, uint32_t offset, uint32_t count,
                     detail::Site site = detail::Site::here()) {
    DumpTensor(tensor[offset], tag, count, site);
}

inline void Trap(detail::Site site = detail::Site::here()) {
    detail::reject({"Trap", "the kernel stops itself", "trap"}, site);
}

}  // namespace AscendC

// DumpTensor for an address from GetPhyAddr. The name says which memory it is in.
#define SUNFLECK_ASCEND_DUMP(name, space)                                                   \
    template <class T>                                                                      \
    void name(const T* address, uint32_t tag, uint32_t count,                               \
              AscendC::detail::Site site = AscendC::detail::Site::here()) {                 \
        AscendC::detail::dump_at(AscendC::detail::Space::space, address, tag, count, site); \
    }
SUNFLECK_ASCEND_DUMP(asc_dump_gm, kGm)
SUNFLECK_ASCEND_DUMP(asc_dump_ubuf, kUb)
SUNFLECK_ASCEND_DUMP(asc_dump_l1buf, kL1)
SUNFLECK_ASCEND_DUMP(asc_dump_cbuf, kL0C)
#undef SUNFLECK_ASCEND_DUMP

/// Ends the kernel unless the condition holds. A format and its values may follow.
#define ascendc_assert(condition, ...) \
    ((condition)                       \
         ? void()                      \
         : ::AscendC::detail::print(#condition, ::AscendC::detail::Site::here(), ##__VA_ARGS__))
