// A software Blackhole card, and the way to put tensors and programs on it.
#pragma once

#include <functional>
#include <memory>

#include "sunfleck/errors.hpp"
#include "sunfleck/launch.hpp"
#include "sunfleck/run.hpp"
#include "sunfleck/settings.hpp"
#include "sunfleck/tensor.hpp"

namespace sunfleck {

namespace detail {
class Device;
}

/// Several cards, or pieces of one, each with its own grid, dispatcher and DRAM.
struct Islands {
    uint32_t count = 2;
    /// Whether they share the columns of one card. They then have no threads.
    bool split_one_card = false;
    /// Between two neighbours: 1 to 4. An island gives a core to every two of its links.
    uint32_t links = 4;
    /// The neighbours. If empty, all are.
    std::vector<std::pair<uint32_t, uint32_t>> pairs{};
};

struct SessionOptions {
    Settings settings{};
    /// The part of L1 for the kernels' code; the rest is for buffers and tensors.
    uint32_t kernel_bytes = 70656;
    /// Card seconds that kernels get to return after the stop.
    double grid_timeout = 10;
    /// Gets each line that kernels print, and each warning. By default they go to stderr.
    std::function<void(const std::string& line)> log{};
    /// Called every few wall milliseconds of a long wait. If it throws, the wait ends with that
    /// exception and the run stays as it is.
    std::function<void()> on_wait{};
    std::optional<Islands> islands{};
    /// The X280 cores' clock. 0 is that of the release which SUNFLECK_KOMOREBI names.
    uint32_t pll_mhz = 0;
    /// The first load raises `kernel_bytes` to what its kernels need.
    bool grows_kernel_bytes = false;
    /// With SUNFLECK_KOMOREBI=0.6, transfers during a run are commands, unless this is off.
    bool channel = true;
    /// The last core of the grid dispatches, and so is no rank.
    bool dispatches_on_tensix = false;
};

/// Times are card seconds, and 0 means no limit.
struct LoadOptions {
    /// In place of the program's.
    std::optional<uint32_t> depth{};
    /// How many of the first commands are traced.
    uint32_t trace = 0;
    /// For each command, from its issue until its group has reported.
    double deadline = 1;
    /// For each timed wait in a kernel.
    double wait = 2;
    /// For a kernel's wait for its next command.
    double idle = 0;
    /// For all kernels to reach `run`.
    double start = 10;
    /// Whether a late command is given up, and the run goes on. By default, with
    /// SUNFLECK_KOMOREBI=0.6.
    std::optional<bool> recover{};
    /// The DRAM of each bank that is set aside for `Run::add`.
    uint32_t reserve = 262144;
};

/// A circular buffer as it is now, or as the last run left it.
struct BufferContents {
    Buffer buffer;
    uint32_t front_page = 0;    ///< The next to be popped.
    uint32_t filled_pages = 0;  ///< Pushed and not popped.
    std::vector<std::byte> bytes;
    /// If its pages are tiles: each as 32 x 32 row-major values, typed as in Values.
    std::vector<std::byte> tiles{};
};

/// One thread at a time may use a session and what came from it; another gets an Error, and so
/// does a forked child. Sessions are independent of each other.
class SUNFLECK_API Session {
public:
    explicit Session(SessionOptions options = {});
    Session(Session&&) noexcept = default;
    Session& operator=(Session&&) = delete;
    /// Aborts a live run.
    ~Session();

    /// Stops a live run, and frees the card even if that throws.
    void close();
    /// Aborts a live run, and frees the card.
    void abandon();

    /// Columns and rows. Core n is at (n % columns, n / columns).
    layout::XY grid() const;
    /// The bytes of L1 for kernels, and for data.
    std::pair<uint32_t, uint32_t> l1() const;
    layout::Nocs nocs() const;

    /// The cores that a program runs on, over all islands; and each island's.
    uint32_t ranks() const;
    std::vector<layout::Group> islands() const;
    std::vector<uint32_t> neighbours(uint32_t island) const;
    uint32_t pll_mhz() const;

    /// With `shard_grid`, row i of a 2-D row tensor lies in the L1 of core i.
    Tensor empty(const Shape& shape, DType dtype, Layout layout = Layout::kRow,
                 std::optional<layout::XY> shard_grid = {});
    Tensor tensor(ConstValues values, const Shape& shape, DType dtype, Layout layout = Layout::kRow,
                  std::optional<layout::XY> shard_grid = {});

    /// `empty`, on another island than the first.
    Tensor empty_on(uint32_t island, const Shape& shape, DType dtype, Layout layout = Layout::kRow,
                    std::optional<layout::XY> shard_grid = {});
    /// Makes one tensor of a DRAM tensor on each island: pieces in the order of `dimension`, of
    /// which some may be missing, or without that copies. At most 32 exist at a time.
    JoinedTensor join(std::vector<std::optional<Tensor>> parts, std::optional<size_t> dimension);

    /// Raw pages from page `first` on, as many as the span holds. These work during a run.
    void read(const Tensor& tensor, uint64_t first, std::span<std::byte> out);
    void write(const Tensor& tensor, uint64_t first, std::span<const std::byte> pages);
    /// Works during a run, and after one, whether it failed or not.
    BufferContents read_buffer(uint32_t core, uint32_t index);

    /// Builds the kernels and starts them on every core.
    Run load(const Program& program, const LoadOptions& options = {});
    /// The same for programs in the runtime's form, which commands name by their places here.
    Run load(std::span<const PlacedProgram> programs, const LoadOptions& options = {});
    /// Builds plain kernels and runs them to their end.
    LaunchReport launch(const Launch& launch);

    bool has_live_run() const;
    /// Throws an Error that names `action` if a run is live.
    void require_idle(const std::string& action) const;

private:
    friend struct detail::Internals;

    std::shared_ptr<detail::Device> device_;
};

}  // namespace sunfleck
