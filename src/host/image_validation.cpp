// What no programming model may ask of a core, found before anything is built.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "host/image_builder.hpp"
#include "sunfleck/errors.hpp"

namespace sunfleck::detail {

void validate_buffers(const std::string& name, const std::vector<Buffer>& buffers,
                      uint32_t last_index, const ComputeOptions& compute) {
    std::set<uint32_t> indices;
    std::set<DType> formats;
    for (const Buffer& buffer : buffers) {
        const std::string which = fmt::format("{}: buffer {}", name, buffer.index);
        if (buffer.index > last_index) {
            throw ProgramError(
                fmt::format("{} is not a program's to use; take 0 to {}", which, last_index));
        }
        if (!indices.insert(buffer.index).second) {
            throw ProgramError(which + " is declared twice");
        }
        if (buffer.pages == 0 || buffer.page_bytes == 0) {
            throw std::invalid_argument(which + " needs at least 1 page, of at least 1 byte");
        }
        if (buffer.pages > UINT16_MAX) {
            throw ProgramError(
                fmt::format("{} has {} pages, and the card counts them in 16 bits; take at most "
                            "{}, of a larger size",
                            which, buffer.pages, UINT16_MAX));
        }
        formats.insert(buffer.format);
    }
    if (formats.contains(DType::kFloat16) &&
        (formats.contains(DType::kBfloat16) || formats.contains(DType::kBfp8b) ||
         formats.contains(DType::kBfp4b) || compute.fp32_dest_acc_en)) {
        throw ProgramError(name +
                           ": float16 buffers cannot go with bfloat16 or block-float buffers, or "
                           "with fp32_dest_acc_en: the card computes with one width of exponent");
    }
    if (!compute.unpack_to_dest.empty() && *compute.unpack_to_dest.rbegin() > 63) {
        throw ProgramError(name + ": unpack_to_dest_mode names a buffer above 63");
    }
}

void validate_defines(const std::string& name, const std::map<std::string, std::string>& defines) {
    for (const auto& [macro, value] : defines) {
        const auto is_letter = [](unsigned char letter) {
            return std::isalnum(letter) != 0 || letter == '_';
        };
        const std::string head = macro.substr(0, macro.find('('));
        if (head.empty() || !std::all_of(head.begin(), head.end(), is_letter) ||
            std::isdigit(head[0]) != 0 ||
            (macro + value).find_first_of("\r\n") != std::string::npos) {
            throw ProgramError(fmt::format(
                "{}: the define '{}' needs a C identifier for a name, and a value of one line",
                name, macro));
        }
    }
}

}  // namespace sunfleck::detail
