#include "math/vector_unit.hpp"

#include "math/isa.hpp"

namespace sunfleck::math {

SUNFLECK_FOR_EACH_ISA(decltype(math::vector_function) vector_function)
SUNFLECK_FOR_EACH_ISA(decltype(math::apply) apply)

// The numbers are the same on every instruction set.
std::optional<VectorFunction> vector_function(std::string_view name) {
    return baseline::vector_function(name);
}

void apply(VectorFunction function, const VectorCall& call) {
    SUNFLECK_FOR_ISA(active_isa(), apply)(function, call);
}

}  // namespace sunfleck::math
