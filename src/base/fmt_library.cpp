// The compiled part of {fmt}. As headers alone, it would add seconds to each unit of the build.
#include <fmt/format-inl.h>

namespace fmt_detail = fmt::detail;

// Its headers declare these, and leave them to this file.
template std::locale fmt::locale_ref::get<std::locale>() const;
template char fmt_detail::decimal_point_impl<char>(fmt::locale_ref);
template fmt_detail::thousands_sep_result<char> fmt_detail::thousands_sep_impl<char>(
    fmt::locale_ref);
template fmt_detail::dragonbox::decimal_fp<float> fmt_detail::dragonbox::to_decimal(float) noexcept;
template fmt_detail::dragonbox::decimal_fp<double> fmt_detail::dragonbox::to_decimal(
    double) noexcept;
