// The entry point of a part of an overlay. The builder puts this after the part's source, whose
// function it names SUNFLECK_KM_PART. Private to Sunfleck.
#pragma once

#include "komorebi/device/km_worker.hpp"

namespace km::detail {

#if defined(COMPILE_FOR_TRISC)
using OwnKernel = Compute;
#elif defined(COMPILE_FOR_BRISC)
using OwnKernel = Reader;
#else
using OwnKernel = Writer;
#endif

template <class Type>
struct Referred {
    using type = Type;
};
template <class Type>
struct Referred<Type&> {
    using type = Type;
};

/// What a function that returns void counts as having returned.
constexpr uint32_t kResultOfVoid = SUNFLECK_KM_RESULT_OF_VOID;

template <class Result, class First, class Second>
FORCE_INLINE uint32_t call_part(Result (*part)(First&, Second), uintptr_t first, uintptr_t second) {
    static_assert(
        !__is_base_of(Role, First) || __is_base_of(First, OwnKernel),
        "a part's first parameter is its own kernel: km::Reader&, km::Writer& or km::Compute&");
    const auto call = [&] {
        return part(*reinterpret_cast<First*>(first),
                    *reinterpret_cast<typename Referred<Second>::type*>(second));
    };
    if constexpr (__is_same(Result, void)) {
        call();
        return kResultOfVoid;
    } else {
        return static_cast<uint32_t>(call());
    }
}

template <class Result, class First, class Second>
FORCE_INLINE uint32_t enter_part(Result (*part)(First&, Second), uintptr_t first,
                                 uintptr_t second) {
    return call_part(part, first, second);
}

/// This one chooses, if a source has a function for each kernel.
template <class Result, class Second>
FORCE_INLINE uint32_t enter_part(Result (*part)(OwnKernel&, Second), uintptr_t first,
                                 uintptr_t second) {
    return call_part(part, first, second);
}

}  // namespace km::detail

extern "C" uint32_t sunfleck_main(uintptr_t first, uintptr_t second) {
    sunfleck_construct_globals();
    return km::detail::enter_part(&SUNFLECK_KM_PART, first, second);
}
