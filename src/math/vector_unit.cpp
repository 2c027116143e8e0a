#include "math/vector_unit.hpp"

#include "math/isa.hpp"

namespace sunfleck::math {

SUNFLECK_FOR_EACH_ISA(decltype(math::apply) apply)

void apply(VectorFunction function, const VectorCall& call) {
    SUNFLECK_FOR_ISA(active_isa(), apply)(function, call);
}

}  // namespace sunfleck::math
