#pragma once

#include "sunfleck_device/common_api.h"

namespace internal {

/// A name as a template argument.
struct TemplateString {
    template <size_t kBytes>
    constexpr TemplateString(const char (&text)[kBytes]) {
        static_assert(kBytes <= sizeof value, "a binding's name has at most 64 letters");
        for (size_t index = 0; index < kBytes; ++index) {
            value[index] = text[index];
        }
    }
    constexpr bool operator==(const TemplateString& other) const {
        return sunfleck::device::same_text(value, other.value);
    }

    char value[65] = {};
};

}  // namespace internal
