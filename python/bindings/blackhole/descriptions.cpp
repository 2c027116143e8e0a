// What needs no card: programs, headers, layout and formats.
#include "bindings.hpp"

namespace sunfleck::python {
namespace {

void bind_programs(nb::module_& module) {
    nb::class_<Buffer>(module, "Buffer")
        .def("__init__", [](Buffer* self, uint32_t index, std::string_view format,
                            uint32_t page_bytes, uint32_t pages) {
            *self = {index, dtype_named(format), page_bytes, pages};
        });
    nb::class_<BufferPair>(module, "BufferPair")
        .def("__init__", [](BufferPair* self, uint32_t a, uint32_t b, std::string_view format,
                            uint32_t page_bytes, uint32_t pages_a, uint32_t pages_b) {
            *self = {a, b, dtype_named(format), page_bytes, pages_a, pages_b};
            self->halves();
        });
    nb::class_<Pattern>(module, "Pattern")
        .def(nb::init<std::string>())
        .def("word", &Pattern::word)
        .def("blocks", &Pattern::blocks);
    nb::class_<ComputeOptions>(module, "ComputeOptions")
        .def(nb::init<>())
        .def("set_fidelity", [](ComputeOptions& self,
                                int phases) { self.math_fidelity = static_cast<Fidelity>(phases); })
        .def_rw("fp32_dest_acc_en", &ComputeOptions::fp32_dest_acc_en)
        .def_rw("math_approx_mode", &ComputeOptions::math_approx_mode)
        .def_rw("dst_full_sync_en", &ComputeOptions::dst_full_sync_en)
        .def_rw("bfp8_pack_precise", &ComputeOptions::bfp8_pack_precise)
        .def_rw("unpack_to_dest", &ComputeOptions::unpack_to_dest);
    nb::class_<Program>(module, "Program")
        .def(nb::init<>())
        .def_rw("name", &Program::name)
        .def_rw("kernels", &Program::kernels)
        .def_rw("buffers", &Program::buffers)
        .def_rw("compile_args", &Program::compile_args)
        .def_rw("compute", &Program::compute)
        .def_rw("defines", &Program::defines)
        .def_rw("depth", &Program::depth)
        .def_rw("handlers", &Program::handlers)
        .def_rw("opt", &Program::opt)
        .def_rw("noc", &Program::noc)
        .def_rw("messages", &Program::messages)
        .def_rw("overlays", &Program::overlays)
        .def_rw("slots", &Program::slots)
        .def_rw("threads", &Program::threads)
        .def_rw("regions", &Program::regions)
        .def_rw("ports", &Program::ports)
        .def_rw("guard", &Program::guard)
        .def("set_args",
             [](Program& self, std::vector<std::array<Words, 3>> by_core) {
                 self.args = [lists = std::move(by_core)](uint32_t core) {
                     return CoreArgs{lists.at(core)[0], lists.at(core)[1], lists.at(core)[2]};
                 };
             })
        .def("validate", &Program::validate)
        .def("handler", &Program::handler);
}

void bind_launches(nb::module_& module) {
    using Numbers = std::map<std::string, uint32_t>;
    nb::class_<KernelNames>(module, "KernelNames")
        .def("__init__",
             [](KernelNames* self, const std::map<std::string, std::map<uint32_t, uint32_t>>& args,
                Numbers common_args, Numbers buffers, Numbers semaphores,
                std::map<std::string, Tensor> tensors, Numbers scratch) {
                 new (self) KernelNames{{},
                                        std::move(common_args),
                                        std::move(buffers),
                                        std::move(semaphores),
                                        std::move(tensors),
                                        std::move(scratch)};
                 for (const auto& named : args) {
                     self->args[named.first] = [words = named.second](uint32_t core) {
                         return words.at(core);
                     };
                 }
             });
    nb::class_<Kernel>(module, "Kernel")
        .def("__init__",
             [](Kernel* self, std::filesystem::path source, Words compile_args,
                std::map<std::string, uint32_t> named, std::map<uint32_t, Words> by_core,
                std::map<std::string, std::string> defines) {
                 new (self)
                     Kernel{std::move(source), std::move(compile_args), std::move(named),
                            [lists = std::move(by_core)](uint32_t core) { return lists.at(core); },
                            std::move(defines)};
             })
        .def_rw("cores", &Kernel::cores)
        .def_rw("common_args", &Kernel::common_args)
        .def_rw("compute_options", &Kernel::compute_options)
        .def_rw("noc", &Kernel::noc)
        .def_rw("include_paths", &Kernel::include_paths)
        .def_rw("names", &Kernel::names);
    nb::class_<PlacedBuffer>(module, "PlacedBuffer")
        .def(nb::init<Buffer>())
        .def_rw("cores", &PlacedBuffer::cores)
        .def_rw("tile_rows", &PlacedBuffer::tile_rows)
        .def_rw("tile_columns", &PlacedBuffer::tile_columns)
        .def("lay_over_buffer", [](PlacedBuffer& self, uint32_t index) { self.over = index; })
        .def("lay_over_tensor",
             [](PlacedBuffer& self, const Tensor& tensor) { self.over = tensor; });
    nb::class_<Launch>(module, "Launch")
        .def(nb::init<>())
        .def_rw("readers", &Launch::readers)
        .def_rw("computes", &Launch::computes)
        .def_rw("writers", &Launch::writers)
        .def_rw("ttnn_root", &Launch::ttnn_root)
        .def_rw("name", &Launch::name)
        .def_rw("cores", &Launch::cores)
        .def_rw("placed_buffers", &Launch::placed_buffers)
        .def_rw("semaphores", &Launch::semaphores)
        .def_rw("common_args", &Launch::common_args)
        .def_rw("compute_options", &Launch::compute_options)
        .def_rw("deadline", &Launch::deadline);
}

void bind_headers(nb::module_& module) {
    module.def("constants", &abi::constants);
    module.def("struct_fields", &abi::struct_fields);
    module.def("handlers", &abi::handlers);
    module.def("overlays", &abi::overlays);
    module.def("headers", [] {
        const abi::Headers& headers = abi::headers();
        return std::tuple(headers.abi, headers.core, headers.device, headers.constants);
    });
}

void bind_layout(nb::module_& module) {
    module.def("partition", [](uint64_t items, uint32_t rank, uint32_t count) {
        const layout::Share share = layout::partition(items, rank, count);
        return std::pair(share.start, share.count);
    });
    module.def("panels", &layout::panels);
    module.def("group_cores", [](uint32_t first, uint32_t count, layout::XY grid) {
        return layout::Group{first, count}.cores(grid);
    });
    module.def("group_rectangles", [](uint32_t first, uint32_t count, layout::XY grid,
                                      const std::vector<layout::Panel>& panels) {
        std::vector<std::tuple<uint32_t, uint32_t, uint32_t, uint32_t>> corners;
        for (const auto& [x0, y0, x1, y1] : layout::Group{first, count}.rectangles(grid, panels)) {
            corners.emplace_back(x0, y0, x1, y1);
        }
        return corners;
    });
}

template <class From, class To>
void convert(std::vector<To> (*function)(std::span<const From>), const ConstArray& from,
             const Array& to) {
    const std::vector<To> converted =
        function({static_cast<const From*>(from.data()), from.size()});
    std::copy(converted.begin(), converted.end(), static_cast<To*>(to.data()));
}

// The Python side makes each output, with the right size and type.
void bind_formats(nb::module_& module) {
    module.def("dtype_name", [](std::string_view name) { return name_of(dtype_named(name)); });
    module.def("tile_bytes", [](std::string_view name) { return tile_bytes(dtype_named(name)); });
    module.def("bf16_bits", [](const ConstArray& from, const Array& to) {
        convert(&formats::bf16_bits, from, to);
    });
    module.def("bf16_values", [](const ConstArray& from, const Array& to) {
        convert(&formats::bf16_values, from, to);
    });
    module.def("page_bytes", [](std::string_view dtype, bool tiled, size_t columns) {
        return formats::page_bytes(dtype_named(dtype), tiled, columns);
    });
    module.def("to_bytes", [](const ConstArray& values, size_t rows, size_t columns,
                              std::string_view dtype, bool tiled, const Array& pages) {
        formats::to_bytes(values.data(), rows, columns, dtype_named(dtype), tiled,
                          static_cast<std::byte*>(pages.data()));
    });
    module.def("from_bytes", [](const ConstArray& pages, size_t rows, size_t columns,
                                std::string_view dtype, bool tiled, const Array& values) {
        formats::from_bytes(static_cast<const std::byte*>(pages.data()), rows, columns,
                            dtype_named(dtype), tiled, values.data());
    });
    module.def("retile", [](bool to_tiles, const ConstArray& from, size_t rows, size_t columns,
                            size_t element_bytes, const Array& to) {
        (to_tiles ? formats::tilize : formats::untilize)(from.data(), rows, columns, element_bytes,
                                                         to.data());
    });
}

}  // namespace

void bind_descriptions(nb::module_& module) {
    bind_programs(module);
    bind_launches(module);
    bind_headers(module);
    bind_layout(module);
    bind_formats(module);
    module.def("version", &version);
    module.def("follows_later_release", &follows_later_release);
    module.def("describe_installation", &describe_installation);
    module.def("compiler_command", &compiler_command);
}

}  // namespace sunfleck::python
