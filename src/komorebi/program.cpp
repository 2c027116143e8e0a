#include "komorebi/program.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/spelling.hpp"
#include "host/image_builder.hpp"
#include "kmx_layout.h"
#include "komorebi/abi/km_abi.h"
#include "komorebi/device/km_pattern.hpp"
#include "komorebi/job.hpp"
#include "komorebi/messages/dynamic.hpp"
#include "sunfleck/errors.hpp"
#include "sunfleck_device/km_services.h"

namespace sunfleck {
namespace fs = std::filesystem;

namespace {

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

void validate_overlays(const Program& program) {
    std::set<std::string> names;
    std::set<uint32_t> numbers;
    for (const Overlay& overlay : program.overlays) {
        detail::validate_overlay(overlay);
        if (!names.insert(overlay.name).second || !numbers.insert(overlay.number).second) {
            throw std::invalid_argument(
                fmt::format("{}: overlay '{}' has the name or the number, {}, of another",
                            program.name, overlay.name, overlay.number));
        }
    }
    if (!program.overlays.empty() && program.messages && !program.messages->parts.empty()) {
        throw std::invalid_argument(
            program.name + ": a program whose message handlers are parts has no other overlays");
    }
    validate_roles<std::invalid_argument>(program, "slots", program.slots.count);
    validate_roles<std::invalid_argument>(program, "slots", program.slots.bytes);
    for (const auto& [role, count] : program.slots.count) {
        if (count - 1 >= km::detail::kLastOverlay) {
            throw std::invalid_argument(
                fmt::format("{}: {} slots; a kernel has 1 to 62", program.name, count));
        }
    }
    for (const auto& [role, bytes] : program.slots.bytes) {
        if (bytes == 0 || bytes % km::detail::kLineBytes != 0) {
            throw std::invalid_argument(fmt::format(
                "{}: a slot's bytes are a multiple of 64, not {}", program.name, bytes));
        }
    }
}

void validate_threads(const Program& program) {
    std::set<uint32_t> clusters;
    for (const Thread& thread : program.threads) {
        thread.validate();
        if (!clusters.insert(thread.cluster).second) {
            throw std::invalid_argument(
                fmt::format("cluster {} has a thread already", thread.cluster));
        }
        for (const std::string& name : thread.shared) {
            if (std::ranges::count(program.regions, name, &Region::name) != 1) {
                throw std::invalid_argument(fmt::format(
                    "shared region '{}' is not declared once by program.region()", name));
            }
        }
    }
    if (program.ports && program.ports->noc > 1) {
        throw std::invalid_argument(fmt::format("ports: noc {} is not 0 or 1", program.ports->noc));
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
    detail::validate_buffers(name, detail::buffers_of(*this), detail::kLastProgramBuffer, compute);
    validate_overlays(*this);
    validate_threads(*this);
}

void Thread::validate() const {
    const auto require = [](bool holds, const std::string& otherwise) {
        if (!holds) {
            throw std::invalid_argument(otherwise);
        }
    };
    require(cluster - 1 < detail::kThreadsOnAnIsland,
            fmt::format("cluster {}: work clusters are 1 to 3", cluster));
    require(regions.size() + shared.size() - 1 < KMX_REGIONS_MAX,
            "1 to 16 regions, shared ones included");
    require(words.size() <= KMX_WORDS_MAX, "at most 64 words");
    require(deadline > 0 && deadline <= 60,
            fmt::format("deadline {}: a thread has more than 0 and at most 60 seconds", deadline));
    std::set<std::string> names(shared.begin(), shared.end());
    for (const Region& region : regions) {
        require(region.bytes != 0 && region.contents.size() <= region.bytes,
                fmt::format("region '{}' needs at least 1 byte, and room for its contents",
                            region.name));
        names.insert(region.name);
    }
    require(names.size() == regions.size() + shared.size(),
            "two regions of a thread have one name");
    for (const auto& [name, number] : handlers) {
        require(number - 1 < KM_HANDLER_USER_MAX,
                fmt::format("handler '{}' is {}, not in 1..239", name, number));
    }
    detail::validate_defines(fmt::format("the thread on cluster {}", cluster), defines);
}

uint32_t Program::handler(const std::string& handler_name) const {
    const auto found = handlers.find(handler_name);
    if (found == handlers.end()) {
        std::string names;
        for (const auto& handler : handlers) {
            names += (names.empty() ? "; use one of " : ", ") + handler.first;
        }
        throw std::out_of_range(name + " has no handler '" + handler_name + "'" + names);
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
    if (depth < 1 || depth > km::detail::kMostSlots) {
        throw std::invalid_argument(fmt::format("depth {} is not in 1..64", depth));
    }
}

void require_same_options(const Program& one, const Program& other) {
    const auto options_of = [](const Program& program) {
        const ComputeOptions& compute = program.compute;
        std::vector<std::string> levels;
        levels.reserve(kKernelRoles.size());
        for (const std::string role : kKernelRoles) {
            levels.push_back(
                for_role<std::string>(program.opt, role, role == "compute" ? "O3" : "O2"));
        }
        return std::tuple(
            std::tuple(compute.math_fidelity, compute.fp32_dest_acc_en, compute.math_approx_mode,
                       compute.dst_full_sync_en, compute.bfp8_pack_precise, compute.unpack_to_dest),
            levels, for_role(program.noc, "reader", 0U), program.guard);
    };
    if (options_of(one) != options_of(other)) {
        throw ProgramError(
            fmt::format("{} and {} share cores, so they must agree on compute, opt, noc and guard",
                        one.name, other.name));
    }
}

void validate_overlay(const Overlay& overlay) {
    if (overlay.name.empty() || overlay.number - 1 >= km::detail::kLastOverlay) {
        throw std::invalid_argument(
            fmt::format("overlay '{}' has number {}; an overlay has a name, and a number in 1..62",
                        overlay.name, overlay.number));
    }
    validate_defines(overlay.name, overlay.defines);
}

std::array<fs::path, 3> sources_of(const Overlay& overlay) {
    const Program named{.name = "overlay " + overlay.name};
    const auto* folder = std::get_if<fs::path>(&overlay.parts);
    KernelFiles files =
        folder != nullptr ? files_in(named, *folder) : std::get<KernelFiles>(overlay.parts);
    validate_roles<ProgramError>(named, "parts", files);
    for (auto file = files.begin(); file != files.end();) {
        if (std::error_code error; fs::is_regular_file(file->second, error)) {
            ++file;
        } else if (folder != nullptr) {
            file = files.erase(file);
        } else {
            throw SourceNotFound(fmt::format("{}: no source '{}'{}", named.name,
                                             file->second.string(),
                                             advice_on_missing(file->second)));
        }
    }
    if (files.empty()) {
        throw SourceNotFound(fmt::format(
            "{} has no parts: {}", named.name,
            folder != nullptr ? folder->string() + " has no reader.cpp, writer.cpp or compute.cpp"
                              : "name a source for a kernel"));
    }
    return {for_role(files, "reader", fs::path()), for_role(files, "writer", fs::path()),
            for_role(files, "compute", fs::path())};
}

std::array<fs::path, 3> sources_of(const Program& program) {
    if (program.messages && !program.messages->parts.empty()) {
        return {stock_kernel("messages_reader"), stock_kernel("messages_writer"),
                stock_kernel("messages_compute")};
    }
    const auto* folder = std::get_if<fs::path>(&program.kernels);
    KernelFiles files =
        folder != nullptr ? files_in(program, *folder) : std::get<KernelFiles>(program.kernels);
    const bool movement = files.contains("movement");
    std::array<fs::path, 3> sources;
    std::set<std::string> missing;
    std::string advice;
    size_t index = 0;
    for (const char* role :
         {movement ? "movement" : "reader", movement ? "movement" : "writer", "compute"}) {
        const fs::path& source = sources[index++] = resolve_stock_kernel(files[role]);
        if (std::error_code error; !fs::is_regular_file(source, error)) {
            missing.insert(source.empty() ? std::string("for ") + role : source.string());
            advice = source.empty() ? advice : advice_on_missing(source);
        }
    }
    if (!missing.empty()) {
        std::string list;
        for (const std::string& path : missing) {
            list += (list.empty() ? "'" : ", '") + path + "'";
        }
        throw SourceNotFound(program.name + ": no kernel source [" + list + "]" + advice);
    }
    return sources;
}

}  // namespace detail
}  // namespace sunfleck
