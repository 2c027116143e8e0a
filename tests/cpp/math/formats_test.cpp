#include <gtest/gtest.h>

#include "host/format_conversions.hpp"

namespace sunfleck {
namespace {

TEST(Formats, ADTypeConvertsBothWaysAndAStrayNumberIsRefused) {
    for (const math::Format format : math::kFormats) {
        EXPECT_EQ(format_of(dtype_named(math::format_name(format))), format);
    }
    EXPECT_THROW(format_of(static_cast<DType>(3)), std::invalid_argument);
}

}  // namespace
}  // namespace sunfleck
