#include "ascend/chip/findings.hpp"

#include <cinttypes>
#include <cstdarg>
#include <cstdio>

namespace sunfleck::ascend {
namespace {

std::string format_list(const char* format, va_list arguments) {
    char buffer[1024];
    std::vsnprintf(buffer, sizeof buffer, format, arguments);
    return buffer;
}

}  // namespace

std::string text(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    std::string result = format_list(format, arguments);
    va_end(arguments);
    return result;
}

std::string describe(Space space, const check::Footprint& at) {
    return text("%s bytes 0x%" PRIx64 " to 0x%" PRIx64, facts(space).name, at.offset, at.end() - 1);
}

std::string describe_flag(uint32_t flag) {
    return text("%s id %u", kEvents[flag / kIdsPerEvent].name, flag % kIdsPerEvent);
}

check::Site site_of(const std::string& actor, const std::string& action, const Label& label) {
    return {actor, {label.site.file, label.site.line}, action + " (" + label.name + ")"};
}

void refuse(const Label& label, const char* rule, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const std::string message = format_list(format, arguments);
    va_end(arguments);
    throw Stop{{.rule = rule,
                .message = label.name + (": " + message),
                .sites = {{label.name, {label.site.file, label.site.line}}}}};
}

}  // namespace sunfleck::ascend
