#pragma once

#include <gtest/gtest.h>

#include "math/isa.hpp"

namespace sunfleck::math {

/// Runs `check()` with each instruction set that this processor has.
template <class Check>
void on_every_isa(Check check) {
    for (const Isa isa : supported_isas()) {
        SCOPED_TRACE(isa_name(isa));
        force_isa(isa);
        check();
    }
    force_isa(std::nullopt);
}

}  // namespace sunfleck::math
