#include "komorebi/messages/dynamic.hpp"

#include <fmt/format.h>

#include <bit>

#include "base/os/files.hpp"
#include "sunfleck_device/km_talk.h"

namespace sunfleck {
namespace {

namespace fs = std::filesystem;
using detail::kMostMessageParts;
using km::detail::kChunk;
using km::detail::kLineBytes;
using km::detail::MessageArgs;

void require(bool holds, const char* option, uint32_t value, const std::string& allowed) {
    if (!holds) {
        throw std::invalid_argument(fmt::format("{} is {}; {}", option, value, allowed));
    }
}

MessageArgs args_of(const Dynamic& options, uint32_t queue_address = 0) {
    MessageArgs args{{},
                     static_cast<uint8_t>(options.message_bytes / kLineBytes),
                     static_cast<uint8_t>(options.body_bytes / kLineBytes),
                     static_cast<uint8_t>(options.counters),
                     static_cast<uint8_t>(options.quota == Dynamic::Quota::kGroup),
                     options.max_live,
                     queue_address,
                     options.queue_messages,
                     static_cast<uint16_t>(options.bins),
                     static_cast<uint16_t>(!follows_later_release()),
                     options.idle_cycles,
                     options.flush_age};
    std::copy_n(options.handlers.begin(),
                std::min<size_t>(options.handlers.size(), km::detail::kMostHandlers),
                args.handlers);
    return args;
}

}  // namespace

void Dynamic::validate() const {
    if (handlers.empty() ||
        handlers.size() > (parts.empty() ? km::detail::kMostHandlers : kMostMessageParts) ||
        std::set(handlers.begin(), handlers.end()).size() != handlers.size()) {
        throw std::invalid_argument(
            "dynamic takes 1 to 4 distinct handlers, or with parts up to 16");
    }
    require(parts.empty() || parts.size() == handlers.size(), "the number of parts", parts.size(),
            "there is one for each handler");
    require(x280_ranks <= 4, "x280_ranks", x280_ranks, "a cluster has 4 cores");
    require(x280_cluster - 1 < 3, "x280_cluster", x280_cluster, "work clusters are 1 to 3");
    require(x280_ranks == 0 || body_bytes == 0, "body_bytes", body_bytes,
            "messages have no bodies where there are X280 ranks");
    for (const uint32_t handler : handlers) {
        require(handler - 1 < KM_HANDLER_USER_MAX, "a dynamic handler", handler,
                "it must be in 1..239");
    }
    require(message_bytes % kLineBytes == 0 && message_bytes - 1 < 256, "message_bytes",
            message_bytes, "it must be 64, 128, 192 or 256");
    require(max_live >= 1, "max_live", max_live, "it must be at least 1");
    require(std::has_single_bit(queue_messages) && queue_messages >= kChunk, "queue_messages",
            queue_messages, "it must be a power of two, from 32 to 2**31");
    require(bins - 1 < km::detail::kMostBins, "bins", bins, "it must be in 1..16");
    require(idle_cycles >= 1, "idle_cycles", idle_cycles, "it must be at least 1");
    require(counters - 1 < 4, "counters", counters, "it must be in 1..4");
    require(body_bytes % kLineBytes == 0 && body_bytes <= 4096, "body_bytes", body_bytes,
            "it must be a multiple of 64, up to 4096");
}

void Dynamic::check(uint32_t cores, uint64_t dram_bytes, uint32_t depth) const {
    validate();
    require(max_live <= queue_messages, "max_live", max_live,
            fmt::format("one queue must hold every live message, so raise queue_messages from {}",
                        queue_messages));
    const uint64_t queue_bytes = uint64_t{queue_messages} * (message_bytes + body_bytes);
    require(cores <= dram_bytes / queue_bytes, "queue_messages", queue_messages,
            fmt::format("{} queues of {} bytes exceed the {} bytes of DRAM, so lower it", cores,
                        queue_bytes, dram_bytes));
    require(cores > counters, "counters", counters,
            fmt::format("that leaves none of {} cores to take messages", cores));
    require(max_live >= cores - counters || quota == Quota::kGroup, "max_live", max_live,
            fmt::format("unless quota is \"group\", as with SUNFLECK_KOMOREBI=0.6, it is shared "
                        "among {} cores, which leaves each no quota",
                        cores - counters));
    require(depth >= 2, "depth", depth, "a run needs at least 2, one for the command that ends it");
}

std::vector<Buffer> Dynamic::buffers() const {
    validate();
    const MessageArgs args = args_of(*this);
    return {{km::detail::kPacketBuffer, DType::kUint32, args.packet_page_bytes(),
             km::detail::kPacketPages},
            {km::detail::kOutboxBuffer, DType::kUint32, args.slot_bytes(), args.outbox_pages()},
            {km::detail::kBinBuffer, DType::kUint32, bins * args.bin_messages() * args.slot_bytes(),
             1}};
}

Program& Program::dynamic(const std::vector<std::string>& handler_names, Dynamic options) {
    if (messages) {
        throw std::invalid_argument(name +
                                    " is dynamic already; name all its handlers in one call");
    }
    for (const std::string& handler_name : handler_names) {
        options.handlers.push_back(handler(handler_name));
    }
    options.validate();
    messages = std::move(options);
    return *this;
}

KernelFiles message_kernels(const fs::path& compute) {
    return {{"reader", detail::stock_kernel("messages_reader")},
            {"compute", compute},
            {"writer", detail::stock_kernel("messages_writer")}};
}

namespace detail {

std::unique_ptr<Allocation> allocate_queues(const std::shared_ptr<Device>& device,
                                            const Dynamic& options, uint32_t depth,
                                            uint32_t island) {
    using blackhole::Memories;
    const uint32_t cores = device->topology.grid.cores();
    options.check(cores,
                  uint64_t{Memories::kBankBytes - Memories::kFirstDramAddress} * device::kDramBanks,
                  depth);
    const Shape shape{size_t{cores} * (options.queue_messages / kChunk),
                      kChunk * args_of(options).slot_bytes() / sizeof(uint32_t)};
    return std::make_unique<Allocation>(device, shape, DType::kUint32, Layout::kRow, std::nullopt,
                                        island);
}

fs::path stock_kernel(const std::string& name) {
    return os::installation_prefix() / "device/komorebi/kernels" / (name + ".cpp");
}

std::vector<std::vector<uint32_t>> direct_senders(const Dynamic& options, uint32_t ranks) {
    std::vector<std::pair<uint32_t, uint32_t>> pairs = options.direct_pairs;
    for (const int32_t offset : options.direct_offsets) {
        for (int64_t rank = 0; rank < ranks; ++rank) {
            pairs.emplace_back(rank, ((rank + offset) % ranks + ranks) % ranks);
        }
    }
    require(pairs.empty() || options.x280_ranks == 0, "x280_ranks", options.x280_ranks,
            "there are none beside direct sends");
    std::vector<std::vector<uint32_t>> senders(pairs.empty() ? 0 : ranks);
    for (const auto& [sender, receiver] : pairs) {
        if (std::max(sender, receiver) >= ranks ||
            std::ranges::count(senders[receiver], sender) != 0) {
            throw std::invalid_argument(
                fmt::format("the direct pair ({}, {}) is repeated, or not inside {} ranks", sender,
                            receiver, ranks));
        }
        senders[receiver].push_back(sender);
    }
    return senders;
}

void add_message_buffers(const Program& program, std::vector<Buffer>& buffers) {
    for (const Buffer& added : program.messages.value().buffers()) {
        if (std::any_of(buffers.begin(), buffers.end(),
                        [&](const Buffer& own) { return own.index == added.index; })) {
            throw std::invalid_argument(
                fmt::format("{}: buffer {} carries a dynamic program's messages; take 0 to 25",
                            program.name, added.index));
        }
        buffers.push_back(added);
    }
}

void add_commit_buffer(const Dynamic& options, std::vector<Buffer>& buffers) {
    if (const uint32_t words = args_of(options).commit_words(); words > km::detail::kCommitWords) {
        buffers.push_back({km::detail::kCommitBuffer, DType::kUint32, 4 * words, 1});
    }
}

void prepend_message_args(const Dynamic& options, uint32_t queue_address, CoreArgs& args) {
    const auto words = std::bit_cast<std::array<uint32_t, sizeof(MessageArgs) / 4>>(
        args_of(options, queue_address));
    args.reader.insert(args.reader.begin(), words.begin(), words.end());
    args.writer.insert(args.writer.begin(), words.begin(), words.end());
    args.compute.insert(args.compute.begin(), words.begin(),
                        words.begin() + offsetof(MessageArgs, queue_address) / 4);
}

fs::path resolve_stock_kernel(const fs::path& path) {
    const std::string text = "/" + path.lexically_normal().string();
    for (const std::string role : {"reader", "writer"}) {
        for (const char* prefix : {"messages_", "messages/", "dyn_"}) {
            if (std::error_code error;
                text.ends_with(std::string("/komorebi_native/kernels/") + prefix + role + ".cpp") &&
                !fs::exists(path, error)) {
                return stock_kernel("messages_" + role);
            }
        }
    }
    return path;
}

}  // namespace detail
}  // namespace sunfleck
