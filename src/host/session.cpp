#include "host/allocation.hpp"
#include "komorebi/live_run.hpp"
#include "metal/launch.hpp"

namespace sunfleck {
namespace {

using detail::Device;

const detail::Allocation& own(const std::shared_ptr<detail::Allocation>& tensor,
                              const std::shared_ptr<Device>& device) {
    if (tensor->device != device) {
        throw std::invalid_argument("the tensor belongs to another Session");
    }
    return *tensor;
}

/// Frees the card after `wind_up`, which gets the live run, has returned or thrown.
template <class WindUp>
void shut_down(Device& device, WindUp wind_up) {
    if (!device.belongs_to_this_process()) {
        return;
    }
    const Device::Access access(device, true);
    if (const std::shared_ptr<detail::LiveRun> run = device.run) {
        try {
            wind_up(*run);
        } catch (...) {
            run->end("aborted");
            device.close();
            throw;
        }
    }
    device.close();
}

}  // namespace

Session::Session(SessionOptions options) : device_(std::make_shared<Device>(std::move(options))) {}

Session::~Session() {
    try {
        if (device_ != nullptr) {
            shut_down(*device_, [](detail::LiveRun& run) { run.end("aborted"); });
        }
    } catch (const Error&) {
        // Another thread is in a call on its run or tensors, and the card lives on with those.
    }
}

void Session::close() {
    shut_down(*device_, [](detail::LiveRun& run) { run.stop(10); });
}

void Session::abandon() {
    shut_down(*device_, [](detail::LiveRun& run) { run.abort(); });
}

layout::XY Session::grid() const { return {device_->grid.columns, device_->grid.rows}; }

std::pair<uint32_t, uint32_t> Session::l1() const {
    const Device::Access access(*device_);
    const uint32_t first = device_->card().options().first_data_address;
    return {first - device::kFirmwareBytes, device::kL1Bytes - first};
}

layout::Nocs Session::nocs() const {
    layout::Nocs nocs{.grid = grid()};
    std::vector<uint32_t> columns;
    for (const layout::XY& place : layout::core_order(grid())) {
        const blackhole::Place physical = device_->grid.place(nocs.words.size());
        const layout::XY translated{device::tensix_x(place.first), device::tensix_y(place.second)};
        nocs.noc0[place] = {physical.x, physical.y};
        nocs.noc_xy[place] = translated;
        nocs.words.push_back(translated.first | translated.second << 16);
        if (place.second == 0) {
            columns.push_back(physical.x);
        }
    }
    nocs.panels = layout::panels(columns);
    return nocs;
}

Tensor Session::empty(const Shape& shape, DType dtype, Layout layout,
                      std::optional<layout::XY> shard_grid) {
    const Device::Access access(*device_);
    return Tensor(std::make_shared<detail::Allocation>(device_, shape, dtype, layout, shard_grid));
}

Tensor Session::tensor(ConstValues values, const Shape& shape, DType dtype, Layout layout,
                       std::optional<layout::XY> shard_grid) {
    require_idle("session.tensor");
    Tensor tensor = empty(shape, dtype, layout, shard_grid);
    tensor.write(values);
    return tensor;
}

void Session::require_idle(const std::string& action) const {
    const Device::Access access(*device_);
    device_->require_idle(action);
}

void Session::read(const Tensor& tensor, uint64_t first, std::span<std::byte> out) {
    const Device::Access access(*device_);
    own(tensor.allocation_, device_).read_pages(first, out);
}

void Session::write(const Tensor& tensor, uint64_t first, std::span<const std::byte> pages) {
    const Device::Access access(*device_);
    own(tensor.allocation_, device_).write_pages(first, pages);
}

BufferContents Session::read_buffer(uint32_t core, uint32_t index) {
    const Device::Access access(*device_);
    return device_->read_buffer(core, index);
}

Run Session::load(const Program& program, const LoadOptions& options) {
    // Before the access, so that the program's own function may use this session.
    Program resolved = program;
    if (program.args) {
        std::vector<CoreArgs> arguments;
        for (uint32_t core = 0; core < device_->grid.cores(); ++core) {
            arguments.push_back(program.args(core));
        }
        resolved.args = [arguments](uint32_t core) { return arguments[core]; };
    }
    const Device::Access access(*device_);
    return Run(detail::LiveRun::start(device_, resolved, options));
}

LaunchReport Session::launch(const Launch& launch) {
    const Device::Access access(*device_);
    return detail::launch_on(*device_, launch);
}

}  // namespace sunfleck
