// The card's assert, which may have a format and its values, and ends only the kernel.
//
// The C library defines the macro anew each time that its header is included. So AscendC sources
// find this one first, and it has no guard either.
#include_next <assert.h>

#undef assert
#ifdef NDEBUG
#define assert(...) static_cast<void>(0)
#else
#define assert(condition, ...)                                                                  \
    ((condition) ? void()                                                                       \
     : ::AscendC::detail::is_in_kernel()                                                        \
         ? ::AscendC::detail::print(#condition, ::AscendC::detail::Site::here(), ##__VA_ARGS__) \
         : __assert_fail(#condition, __FILE__, __LINE__, __PRETTY_FUNCTION__))
#endif
