// The calls of a run for islands, overlays, threads and recovery.
#include "bindings.hpp"

namespace sunfleck::python {
namespace {

std::vector<std::pair<uint32_t, Handle>> pairs_of(const std::vector<CommandPart>& parts) {
    std::vector<std::pair<uint32_t, Handle>> pairs;
    pairs.reserve(parts.size());
    for (const CommandPart& part : parts) {
        pairs.emplace_back(part.island, part.handle);
    }
    return pairs;
}

}  // namespace

void bind_run_changes(nb::class_<Run>& run) {
    run.def("island", &Run::island)
        .def("submit_parts",
             [](Run& self, const Command& command) { return pairs_of(self.submit_parts(command)); })
        .def(
            "all_gather",
            [](Run& self, const JoinedTensor& tensor) { return pairs_of(self.all_gather(tensor)); })
        .def("all_reduce",
             [](Run& self, const JoinedTensor& tensor, const JoinedTensor& scratch) {
                 return pairs_of(self.all_reduce(tensor, scratch));
             })
        .def("clear_collectives", &Run::clear_collectives)
        .def("load",
             [](Run& self, uint32_t program, uint32_t first, uint32_t count) {
                 return self.load(program, {first, count});
             })
        .def("checks_programs", &Run::checks_programs)
        .def("check_programs", &Run::check_programs)
        .def("built", &Run::built)
        .def(
            "add",
            [](Run& self, const Overlay& overlay, bool handler, bool message,
               const std::map<std::string, Words>& compile_args, double timeout) {
                const Added added = self.add({overlay, handler, message, compile_args}, timeout);
                return std::tuple(added.number, added.cached, added.build_s, added.write_s,
                                  added.entry_s);
            },
            WithoutGil())
        .def("thread_result", &Run::thread_result, WithoutGil())
        .def("thread_results", &Run::thread_results, WithoutGil())
        .def("region",
             [](const Run& self, uint32_t thread, const std::string& name) {
                 const RegionPlace place = self.region(thread, name);
                 return std::tuple(place.bank, place.address, place.bytes);
             })
        .def(
            "read_region",
            [](const Run& self, uint32_t thread, const std::string& name, const Array& out) {
                self.read_region(thread, name, {static_cast<std::byte*>(out.data()), out.nbytes()});
            })
        .def("write_region",
             [](Run& self, uint32_t thread, const std::string& name, const nb::bytes& data,
                uint64_t offset) {
                 self.write_region(thread, name,
                                   {static_cast<const std::byte*>(data.data()), data.size()},
                                   offset);
             })
        .def("recovery_refused", &Run::recovery_refused)
        .def("raise_if_given_up",
             [](const Run& self, Handle handle) {
                 if (const std::exception_ptr failure = self.given_up(handle)) {
                     std::rethrow_exception(failure);
                 }
             })
        .def("recoveries",
             [](const Run& self) {
                 std::vector<std::tuple<Handle, Words, nb::str>> all;
                 for (const Recovered& each : self.recoveries()) {
                     all.emplace_back(each.handle, each.cores, text_of(each.text));
                 }
                 return all;
             })
        .def("reset_core", &Run::reset_core, WithoutGil())
        .def("settle", &Run::settle, WithoutGil());
}

}  // namespace sunfleck::python
