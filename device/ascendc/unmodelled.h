// Names that libraries mention but the software core does not model. They compile, so that such a
// library's other parts can be used, and end the kernel with their name and line if they run.
#pragma once

#include "ascendc/tensor.h"

namespace sunfleck::ascend::detail {

/// Takes any argument, or a braced list, but loses to every overload that is modelled.
struct Any {
    template <class... Parts>
    constexpr Any(const Parts&... /*parts*/) {}
};

}  // namespace sunfleck::ascend::detail

namespace AscendC {

struct TransDataTo5HDParams {
    constexpr TransDataTo5HDParams() = default;
    constexpr TransDataTo5HDParams(bool dstHigh, bool srcHigh, uint8_t repeats, uint16_t dstRepeat,
                                   uint16_t srcRepeat)
        : dstHighHalf(dstHigh),
          srcHighHalf(srcHigh),
          repeatTimes(repeats),
          dstRepStride(dstRepeat),
          srcRepStride(srcRepeat) {}

    bool dstHighHalf = false;
    bool srcHighHalf = false;
    uint8_t repeatTimes = 1;
    uint16_t dstRepStride = 0;
    uint16_t srcRepStride = 0;
};

struct LoadData3DParamsV2Pro {
    uint16_t channelSize = 0;
    bool enTranspose = false;
    bool enSmallK = false;
    bool filterSizeW = false;
    bool filterSizeH = false;
    bool fMatrixCtrl = false;
    uint64_t extConfig = 0;
    uint64_t filterConfig = 0;
};

#define SUNFLECK_ASCEND_REFUSED(Name, text)                                           \
    void Name(detail::Any = {}, detail::Any = {}, detail::Any = {}, detail::Any = {}, \
              detail::Any = {}, detail::Any = {}, detail::Any = {},                   \
              detail::Site site = detail::Site::here()) {                             \
        detail::refuse_unmodelled(text, site);                                        \
    }
#define SUNFLECK_ASCEND_NO_FORM(Name)    \
    template <class = void, auto = true> \
    SUNFLECK_ASCEND_REFUSED(Name, #Name)
#define SUNFLECK_ASCEND_OTHER_FORMS(Name) \
    template <class = void, auto = true>  \
    SUNFLECK_ASCEND_REFUSED(Name, "this form of " #Name)

SUNFLECK_ASCEND_NO_FORM(Or)
SUNFLECK_ASCEND_NO_FORM(And)
SUNFLECK_ASCEND_NO_FORM(ShiftLeft)
SUNFLECK_ASCEND_NO_FORM(TransDataTo5HD)
SUNFLECK_ASCEND_NO_FORM(Load3DSetFMatrixCal)
SUNFLECK_ASCEND_OTHER_FORMS(Add)
SUNFLECK_ASCEND_OTHER_FORMS(Sub)
SUNFLECK_ASCEND_OTHER_FORMS(Mul)
SUNFLECK_ASCEND_OTHER_FORMS(Adds)
SUNFLECK_ASCEND_OTHER_FORMS(Muls)
SUNFLECK_ASCEND_OTHER_FORMS(Duplicate)
SUNFLECK_ASCEND_OTHER_FORMS(SetVectorMask)
SUNFLECK_ASCEND_OTHER_FORMS(DataCopyPad)
SUNFLECK_ASCEND_OTHER_FORMS(SetFixPipeConfig)
SUNFLECK_ASCEND_OTHER_FORMS(LoadDataWithSparse)
template <class = void, class = void, bool = true>
SUNFLECK_ASCEND_REFUSED(Cast, "this form of Cast")
#undef SUNFLECK_ASCEND_OTHER_FORMS
#undef SUNFLECK_ASCEND_NO_FORM
#undef SUNFLECK_ASCEND_REFUSED

template <class T>
void And(const LocalTensor<T>& /*dst*/, const LocalTensor<T>& /*a*/, const LocalTensor<T>& /*b*/,
         uint64_t /*mask*/, uint8_t /*repeats*/, const BinaryRepeatParams& /*params*/,
         detail::Site site = detail::Site::here()) {
    detail::refuse_unmodelled("And", site);
}

template <class T>
void LoadData(const LocalTensor<T>& /*dst*/, const LocalTensor<T>& /*src*/,
              const LoadData3DParamsV2Pro& /*params*/, detail::Site site = detail::Site::here()) {
    detail::refuse_unmodelled("LoadData with LoadData3DParamsV2Pro", site);
}

// Off is how the core always is.

inline void SetHF32Mode(bool on, detail::Site site = detail::Site::here()) {
    if (on) {
        detail::refuse_unmodelled("SetHF32Mode(true)", site);
    }
}

inline void SetMMLayoutTransform(bool on, detail::Site site = detail::Site::here()) {
    if (on) {
        detail::refuse_unmodelled("SetMMLayoutTransform(true)", site);
    }
}

}  // namespace AscendC
