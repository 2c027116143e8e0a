// Calls of the A2 that the software core does not model. They compile, so that a library which
// mentions them can be used, and end the kernel with their name and line if they run.
#pragma once

#include "ascendc/tensor.h"

namespace sunfleck::ascend::detail {

/// Takes any argument, or a braced list, but loses to every overload that is modelled.
struct Any {
    template <class... Parts>
    constexpr Any(const Parts&... /*parts*/) {}
};

[[noreturn]] inline void refuse_form(const char* name, Site site) {
    reject({name,
            "its arguments fit no form that is modelled; check that the tensors' types agree, and "
            "the order of the rest",
            "not-modelled"},
           site);
}

}  // namespace sunfleck::ascend::detail

namespace AscendC {

#define SUNFLECK_ASCEND_REFUSED(Name, refusal)                                        \
    void Name(detail::Any = {}, detail::Any = {}, detail::Any = {}, detail::Any = {}, \
              detail::Any = {}, detail::Any = {}, detail::Any = {}, detail::Any = {}, \
              detail::Any = {}, detail::Any = {}, detail::Any = {},                   \
              detail::Site site = detail::Site::here()) {                             \
        refusal;                                                                      \
    }
#define SUNFLECK_ASCEND_NO_FORM(Name)              \
    template <class = void, class = void, auto...> \
    SUNFLECK_ASCEND_REFUSED(Name, detail::refuse_unmodelled(#Name, site))
// For the forms that later chips add.
#define SUNFLECK_ASCEND_OTHER_FORMS(Name) \
    template <class = void, auto = true>  \
    SUNFLECK_ASCEND_REFUSED(Name, detail::refuse_form("this form of " #Name, site))

SUNFLECK_ASCEND_NO_FORM(BilinearInterpolation)
SUNFLECK_ASCEND_NO_FORM(CastDeq)
SUNFLECK_ASCEND_NO_FORM(CastDequant)
SUNFLECK_ASCEND_NO_FORM(CheckLocalMemoryIA)
SUNFLECK_ASCEND_NO_FORM(LoadImageToLocal)
SUNFLECK_ASCEND_NO_FORM(SetAippFunctions)
SUNFLECK_ASCEND_OTHER_FORMS(Add)
SUNFLECK_ASCEND_OTHER_FORMS(Sub)
SUNFLECK_ASCEND_OTHER_FORMS(Mul)
SUNFLECK_ASCEND_OTHER_FORMS(And)
SUNFLECK_ASCEND_OTHER_FORMS(Or)
SUNFLECK_ASCEND_OTHER_FORMS(Adds)
SUNFLECK_ASCEND_OTHER_FORMS(Muls)
SUNFLECK_ASCEND_OTHER_FORMS(ShiftLeft)
SUNFLECK_ASCEND_OTHER_FORMS(Duplicate)
SUNFLECK_ASCEND_OTHER_FORMS(SetVectorMask)
SUNFLECK_ASCEND_OTHER_FORMS(SetDeqScale)
SUNFLECK_ASCEND_OTHER_FORMS(DataCopyPad)
SUNFLECK_ASCEND_OTHER_FORMS(SetFixPipeConfig)
SUNFLECK_ASCEND_OTHER_FORMS(LoadDataWithSparse)
template <class = void, class = void, bool = true>
SUNFLECK_ASCEND_REFUSED(Cast, detail::refuse_form("this form of Cast", site))
#undef SUNFLECK_ASCEND_OTHER_FORMS
#undef SUNFLECK_ASCEND_NO_FORM
#undef SUNFLECK_ASCEND_REFUSED

/// For later chips. A program for several chips may name it in code that the A2 never runs.
struct LoadData2DParamsV2 {
    uint32_t mStartPosition = 0;
    uint32_t kStartPosition = 0;
    uint16_t mStep = 0;
    uint16_t kStep = 0;
    int32_t srcStride = 0;
    uint16_t dstStride = 0;
    bool ifTranspose = false;
    uint8_t sid = 0;
};

/// Its parameters are deduced, so a braced list always means a form that is modelled.
template <class T, template <class> class Tensor, class Params,
          std::enable_if_t<std::is_same_v<Params, LoadData2DParamsV2>, int> = 0>
void LoadData(const LocalTensor<T>& /*dst*/, const Tensor<T>& /*src*/, const Params& /*params*/,
              detail::Site site = detail::Site::here()) {
    detail::reject("LoadData", "the A2 has no LoadData2DParamsV2; use LoadData2DParams", site);
}

struct LoadDataRepeatParam {
    constexpr LoadDataRepeatParam() = default;
    constexpr LoadDataRepeatParam(uint16_t stride, uint8_t repeats, uint8_t mode)
        : repeatStride(stride), repeatTime(repeats), repeatMode(mode) {}

    uint16_t repeatStride = 0;
    uint8_t repeatTime = 1;
    uint8_t repeatMode = 0;
};

// A 3D load here has one repeat, and no boundary in L1.
inline void SetLoadDataRepeat(const LoadDataRepeatParam& params,
                              detail::Site site = detail::Site::here()) {
    if (params.repeatTime != 1) {
        detail::refuse_unmodelled("SetLoadDataRepeat with a repeatTime other than 1", site);
    }
}
inline void SetLoadDataBoundary(uint32_t boundary, detail::Site site = detail::Site::here()) {
    if (boundary != 0) {
        detail::refuse_unmodelled("SetLoadDataBoundary other than 0", site);
    }
}

/// Off is how the core always is.
inline void SetHF32Mode(bool on, detail::Site site = detail::Site::here()) {
    if (on) {
        detail::refuse_unmodelled("SetHF32Mode(true)", site);
    }
}
inline void SetHF32Mode(HF32Mode mode, detail::Site site = detail::Site::here()) {
    SetHF32Mode(mode == HF32Mode::ENABLE, site);
}
/// How that mode would round.
inline void SetHF32TransMode(HF32TransMode /*mode*/) {}
inline void SetHF32TransMode(bool /*toward_zero*/) {}

// Marks for the vendor's profiler. Sunfleck's always follows the whole kernel.
inline void MetricsProfStart() {}
inline void MetricsProfStop() {}

}  // namespace AscendC
