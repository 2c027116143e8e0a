// A run's programs, built and laid out: the cores' images, and the runtime's tables in their L1.
//
// After the kernels' code, L1 holds the tables of sunfleck_device/km_services.h that the run needs,
// the overlays' slots, the buffers and the trace.
#pragma once

#include <set>
#include "host/image_builder.hpp"
#include "komorebi/job.hpp"
#include "komorebi/overlay_store.hpp"
#include "komorebi/trace.hpp"

namespace sunfleck::detail {

class Installation {
public:
    /// `recovers` says whether late commands are given up. Throws all that a load may.
    Installation(const std::shared_ptr<Device>& device, std::span<const PlacedProgram> placed,
                 const LoadOptions& options, bool recovers);

    /// Without their regions' contents.
    const std::vector<Program>& programs() const { return programs_; }
    const Holdings& first_holdings() const { return holdings_; }
    /// By rank.
    const std::vector<blackhole::CoreImage>& images() const { return images_; }
    TracePlace trace() const { return trace_; }
    /// The address of each core's Inbox, or 0.
    uint32_t inbox() const { return tables_.inbox; }

    /// Fills the tables of a core that has just been loaded.
    void initialise(const blackhole::Tensix& core) const;
    void update_joinings(const blackhole::Tensix& core) const;

    BuiltProgram built(uint32_t program) const;
    /// Throws ProgramError, with nothing changed.
    Added add(const Addon& addon);
    /// Frees its DRAM.
    void release();

private:
    using Sources = std::array<std::filesystem::path, 3>;
    /// Addresses in L1, or 0.
    struct Tables {
        uint32_t overlay_book = 0, island_book = 0, chunks = 0, direct_book = 0, inbox = 0;
        uint32_t end = 0;
    };
    /// What a program is given, among the others.
    struct Member {
        Sources sources;
        std::vector<Buffer> buffers{};
        /// By rank.
        std::vector<CoreArgs> arguments{};
        std::array<uint32_t, 3> first_args{};
        uint32_t overlay_shift = 0;
        /// A bit for each, by the program's own numbers.
        uint64_t own_overlays = 0;
        uint32_t last_overlay = 0;
    };

    void place(std::span<const PlacedProgram> placed);
    void share_buffers();
    void collect_arguments();
    void lay_out_tables();
    std::string macros() const;
    KernelPlan kernel_plan(const Program& program, size_t role,
                           const std::filesystem::path& source) const;
    void make_images(const LoadOptions& options);
    void check_budget(uint64_t front_bytes, uint64_t trace_bytes) const;
    void name_direct_pairs(const blackhole::Tensix& core) const;

    // In installation_overlays.cpp.
    void build_overlays(uint32_t reserve);
    /// `function` is the one that they define.
    void add_parts(std::vector<OverlayStore::Part>& parts, uint32_t program, const Overlay& overlay,
                   const Sources& sources, const char* function,
                   const std::map<std::string, Words>* compile_args = nullptr) const;
    uint32_t number_for(const Addon& addon) const;

    const std::optional<Dynamic>& messages() const { return programs_[0].messages; }
    bool has_message_parts() const { return messages() && !messages()->parts.empty(); }
    uint32_t message_slot_bytes() const {
        return messages()->message_bytes + messages()->body_bytes;
    }

    const std::shared_ptr<Device> device_;
    const bool recovers_;
    std::vector<Program> programs_;
    std::vector<Member> members_;
    bool is_in_runtimes_form_ = false;
    Holdings holdings_;
    Tables tables_;
    /// By island.
    std::vector<std::unique_ptr<Allocation>> queues_;
    std::vector<std::vector<uint32_t>> direct_senders_;
    std::optional<OverlayStore> overlays_;
    std::set<std::string> overlay_names_;
    /// A bit for each of the programs' own, by the run's numbers.
    uint64_t all_overlays_ = 0;
    std::vector<blackhole::CoreImage> images_;
    TracePlace trace_;
};

}  // namespace sunfleck::detail
