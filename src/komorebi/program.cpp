#include "komorebi/program.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/image_builder.hpp"
#include "komorebi/abi/km_abi.h"
#include "komorebi/device/km_pattern.hpp"
#include "komorebi/messages/dynamic.hpp"
#include "sunfleck/errors.hpp"

namespace sunfleck {
namespace fs = std::filesystem;

namespace {

constexpr uint32_t kLastProgramBuffer = 28;

template <class Exception, class Map>
void validate_roles(const Program& program, const char* field, const Map& by_role) {
    for (const auto& entry : by_role) {
        const std::string& role = entry.first;
        if (role != "reader" && role != "writer" && role != "compute" && role != "movement") {
            throw Exception(program.name + ": " + field + " has the unknown role '" + role +
                            "'; the roles are reader, writer, compute and movement");
        }
    }
    if (by_role.contains("movement") &&
        (by_role.contains("reader") || by_role.contains("writer"))) {
        throw ProgramError(program.name + ": " + field +
                           " has 'movement' beside 'reader' or 'writer'; movement stands for both");
    }
}

void validate_nocs(const Program& program) {
    std::map<std::string, uint32_t> nocs{{"reader", 0}, {"writer", 1}};
    for (const auto& [role, noc] : program.noc) {
        if (!nocs.contains(role) || noc > 1) {
            throw ProgramError(program.name + ": noc takes 0 or 1, for 'reader' and 'writer'");
        }
        nocs[role] = noc;
    }
    if (nocs["reader"] == nocs["writer"]) {
        throw ProgramError(
            fmt::format("{}: the reader and the writer are both on NoC {}; give each its own",
                        program.name, nocs["reader"]));
    }
}

KernelFiles files_in(const Program& program, const fs::path& folder) {
    const auto has = [&](const char* name) { return fs::exists(folder / name); };
    if (!has("movement.cpp")) {
        return {{"reader", folder / "reader.cpp"},
                {"writer", folder / "writer.cpp"},
                {"compute", folder / "compute.cpp"}};
    }
    if (has("reader.cpp") || has("writer.cpp")) {
        throw ProgramError(program.name + ": " + folder.string() +
                           " has movement.cpp beside reader.cpp or writer.cpp; keep one form, or "
                           "name the files by role");
    }
    return {{"movement", folder / "movement.cpp"}, {"compute", folder / "compute.cpp"}};
}

}  // namespace

std::pair<Buffer, Buffer> BufferPair::halves() const {
    if (mover_a == mover_b) {
        throw std::invalid_argument(
            fmt::format("a buffer pair needs two different indices, not {} twice", mover_a));
    }
    if (pages == 0) {
        throw std::invalid_argument("each half of a buffer pair needs at least 1 page");
    }
    return {{mover_a, format, page_bytes, pages},
            {mover_b, format, page_bytes, pages_b != 0 ? pages_b : pages}};
}

Pattern::Pattern(std::string letters) : letters_(std::move(letters)) {
    if (letters_.find('\0') != std::string::npos || !km::pattern(letters_.c_str()).valid()) {
        throw std::invalid_argument("a pattern is 1 to 24 of the letters A and B, not '" +
                                    letters_ + "'");
    }
}

uint32_t Pattern::word() const { return km::pattern(letters_.c_str()).word(); }

uint64_t Pattern::blocks(char mover, uint64_t count) const {
    if (mover != 'A' && mover != 'B') {
        throw std::invalid_argument("a mover is 'A' or 'B'");
    }
    const auto among_first = [&](uint64_t length) {
        return std::count(letters_.begin(), letters_.begin() + length, mover);
    };
    return count / letters_.size() * among_first(letters_.size()) +
           among_first(count % letters_.size());
}

void Program::validate() const {
    detail::validate_depth(depth);
    for (const auto& [handler_name, number] : handlers) {
        if (number == KM_HANDLER_NOP || number > KM_HANDLER_USER_MAX) {
            throw std::invalid_argument(
                fmt::format("{}: handler '{}' is {}, not in 1..239", name, handler_name, number));
        }
    }
    if (const auto* files = std::get_if<KernelFiles>(&kernels)) {
        validate_roles<ProgramError>(*this, "kernels", *files);
    }
    validate_roles<std::invalid_argument>(*this, "compile_args", compile_args);
    validate_roles<ProgramError>(*this, "opt", opt);
    for (const auto& [role, level] : opt) {
        if (!std::set<std::string>{"O0", "O1", "O2", "O3", "Os", "Ofast", "Oz"}.contains(level)) {
            throw ProgramError(name + ": opt '" + level + "' is none of O0 O1 O2 O3 Os Ofast Oz");
        }
    }
    validate_nocs(*this);
    detail::validate_defines(name, defines);
    detail::validate_buffers(name, detail::buffers_of(*this), kLastProgramBuffer, compute);
}

uint32_t Program::handler(const std::string& handler_name) const {
    const auto found = handlers.find(handler_name);
    if (found == handlers.end()) {
        throw std::out_of_range(name + " has no handler '" + handler_name + "'");
    }
    return found->second;
}

namespace detail {

std::vector<Buffer> buffers_of(const Program& program) {
    std::vector<Buffer> buffers;
    for (const auto& item : program.buffers) {
        if (const auto* pair = std::get_if<BufferPair>(&item)) {
            const auto [a, b] = pair->halves();
            buffers.insert(buffers.end(), {a, b});
        } else {
            buffers.push_back(std::get<Buffer>(item));
        }
    }
    if (program.messages) {
        add_message_buffers(program, buffers);
    }
    return buffers;
}

void validate_depth(uint32_t depth) {
    if (depth < 1 || depth > KM_RING_SLOTS) {
        throw std::invalid_argument(fmt::format("depth {} is not in 1..16", depth));
    }
}

std::array<fs::path, 3> sources_of(const Program& program) {
    const auto* folder = std::get_if<fs::path>(&program.kernels);
    KernelFiles files =
        folder != nullptr ? files_in(program, *folder) : std::get<KernelFiles>(program.kernels);
    const bool movement = files.contains("movement");
    std::array<fs::path, 3> sources;
    std::set<std::string> missing;
    size_t index = 0;
    for (const char* role :
         {movement ? "movement" : "reader", movement ? "movement" : "writer", "compute"}) {
        const fs::path& source = sources[index++] = resolve_stock_kernel(files[role]);
        if (std::error_code error; !fs::is_regular_file(source, error)) {
            missing.insert(source.empty() ? std::string("for ") + role : source.string());
        }
    }
    if (!missing.empty()) {
        std::string list;
        for (const std::string& path : missing) {
            list += (list.empty() ? "'" : ", '") + path + "'";
        }
        throw SourceNotFound(program.name + ": no kernel source [" + list + "]");
    }
    return sources;
}

}  // namespace detail
}  // namespace sunfleck
