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

    /// With `shard_grid`, row i of a 2-D row tensor lies in the L1 of core i.
    Tensor empty(const Shape& shape, DType dtype, Layout layout = Layout::kRow,
                 std::optional<layout::XY> shard_grid = {});
    Tensor tensor(ConstValues values, const Shape& shape, DType dtype, Layout layout = Layout::kRow,
                  std::optional<layout::XY> shard_grid = {});

    /// Raw pages from page `first` on, as many as the span holds. These work during a run.
    void read(const Tensor& tensor, uint64_t first, std::span<std::byte> out);
    void write(const Tensor& tensor, uint64_t first, std::span<const std::byte> pages);
    /// Works during a run, and after one, whether it failed or not.
    BufferContents read_buffer(uint32_t core, uint32_t index);

    /// Builds the kernels and starts them on every core.
    Run load(const Program& program, const LoadOptions& options = {});
    /// Builds plain kernels and runs them to their end.
    LaunchReport launch(const Launch& launch);

    /// Throws an Error that names `action` if a run is live.
    void require_idle(const std::string& action) const;

private:
    friend struct detail::Internals;

    std::shared_ptr<detail::Device> device_;
};

}  // namespace sunfleck
