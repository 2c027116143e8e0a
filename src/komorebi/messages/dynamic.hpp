// What Program::dynamic adds to a load.
#pragma once

#include "host/allocation.hpp"
#include "sunfleck/program.hpp"

namespace sunfleck::detail {

constexpr uint32_t kMostMessageParts = 16;

/// Every queue of an island. Throws as Dynamic::check does, and Error if DRAM is too full.
std::unique_ptr<Allocation> allocate_queues(const std::shared_ptr<Device>& device,
                                            const Dynamic& options, uint32_t depth,
                                            uint32_t island);

/// One of device/komorebi/kernels.
std::filesystem::path stock_kernel(const std::string& name);

/// By receiver: who may send to it directly. Empty if nobody does. Throws std::invalid_argument.
std::vector<std::vector<uint32_t>> direct_senders(const Dynamic& options, uint32_t ranks);

/// Throws std::invalid_argument if the program has taken one of their indices.
void add_message_buffers(const Program& program, std::vector<Buffer>& buffers);
/// The runtime's own buffer, which only a long queue needs.
void add_commit_buffer(const Dynamic& options, std::vector<Buffer>& buffers);

/// Puts the words of km::detail::MessageArgs before each kernel's own.
void prepend_message_args(const Dynamic& options, uint32_t queue_address, CoreArgs& args);

/// Our stock kernel, if `path` is missing and is one of Komorebi's names for it; else `path`.
std::filesystem::path resolve_stock_kernel(const std::filesystem::path& path);

}  // namespace sunfleck::detail
