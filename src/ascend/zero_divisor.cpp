#include "sim/zero_divisor.hpp"

#include "ascend/core.hpp"

namespace sunfleck::ascend {

bool Core::skip_division(ucontext_t& context) {
    if (launch_.severities.of("divide-by-zero") == report::Severity::kError) {
        return false;
    }
    outbox().zero_divisor_at = sim::finish_division(context);
    return outbox().zero_divisor_at != 0;
}

}  // namespace sunfleck::ascend
