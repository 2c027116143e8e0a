#include "math/isa.hpp"

#include <gtest/gtest.h>

namespace sunfleck::math {
namespace {

TEST(Isa, EverySupportedSetCanBeForcedByName) {
    for (const Isa isa : supported_isas()) {
        force_isa(isa_named(isa_name(isa)));
        EXPECT_EQ(active_isa(), isa);
    }
    force_isa(std::nullopt);
}

TEST(Isa, AnUnknownNameIsRefused) { EXPECT_THROW(isa_named("mmx"), std::invalid_argument); }

}  // namespace
}  // namespace sunfleck::math
