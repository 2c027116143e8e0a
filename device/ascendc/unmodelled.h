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

}  // namespace sunfleck::ascend::detail

namespace AscendC {

#define SUNFLECK_ASCEND_REFUSED(Name, text)                                           \
    void Name(detail::Any = {}, detail::Any = {}, detail::Any = {}, detail::Any = {}, \
              detail::Any = {}, detail::Any = {}, detail::Any = {}, detail::Any = {}, \
              detail::Any = {}, detail::Any = {}, detail::Any = {},                   \
              detail::Site site = detail::Site::here()) {                             \
        detail::refuse_unmodelled(text, site);                                        \
    }
#define SUNFLECK_ASCEND_NO_FORM(Name)              \
    template <class = void, class = void, auto...> \
    SUNFLECK_ASCEND_REFUSED(Name, #Name)
// For the forms that later chips add.
#define SUNFLECK_ASCEND_OTHER_FORMS(Name) \
    template <class = void, auto = true>  \
    SUNFLECK_ASCEND_REFUSED(Name, "this form of " #Name)

SUNFLECK_ASCEND_NO_FORM(BilinearInterpolation)
SUNFLECK_ASCEND_NO_FORM(CastDeq)
SUNFLECK_ASCEND_NO_FORM(CastDequant)
SUNFLECK_ASCEND_NO_FORM(CheckLocalMemoryIA)
SUNFLECK_ASCEND_NO_FORM(LoadImageToLocal)
SUNFLECK_ASCEND_NO_FORM(SetAippFunctions)
SUNFLECK_ASCEND_NO_FORM(SetLoadDataBoundary)
SUNFLECK_ASCEND_NO_FORM(SetLoadDataRepeat)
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
SUNFLECK_ASCEND_OTHER_FORMS(DataCopyPad)
SUNFLECK_ASCEND_OTHER_FORMS(SetFixPipeConfig)
SUNFLECK_ASCEND_OTHER_FORMS(LoadDataWithSparse)
template <class = void, class = void, bool = true>
SUNFLECK_ASCEND_REFUSED(Cast, "this form of Cast")
#undef SUNFLECK_ASCEND_OTHER_FORMS
#undef SUNFLECK_ASCEND_NO_FORM
#undef SUNFLECK_ASCEND_REFUSED

/// Off is how the core always is.
inline void SetHF32Mode(bool on, detail::Site site = detail::Site::here()) {
    if (on) {
        detail::refuse_unmodelled("SetHF32Mode(true)", site);
    }
}

}  // namespace AscendC
