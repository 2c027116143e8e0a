#include "sim/backtrace.hpp"

#include <unwind.h>

namespace sunfleck::sim {

void Backtrace::capture() {
    _Unwind_Backtrace(
        [](_Unwind_Context* context, void* argument) {
            auto& trace = *static_cast<Backtrace*>(argument);
            int interrupted = 0;
            if (const uintptr_t address = _Unwind_GetIPInfo(context, &interrupted)) {
                trace.push(interrupted != 0 ? address : address - 1);
            }
            return trace.depth < trace.frames.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
        },
        this);
}

}  // namespace sunfleck::sim
