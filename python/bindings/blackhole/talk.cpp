// Broadcasts' arguments, the options of routed messages, and their part of a core's state.
#include "bindings.hpp"

namespace sunfleck::python {
namespace {

using namespace nb::literals;
using layout::Panel, layout::XY;
using Four = std::array<uint32_t, 4>;
using Places = std::map<XY, XY>;

template <class... Items>
nb::object dict_of(Items&&... items) {
    return nb::handle(reinterpret_cast<PyObject*>(&PyDict_Type))(std::forward<Items>(items)...);
}

nb::object state_of(const TalkState::Broadcast& own) {
    const auto& failure = own.gave_up;
    return dict_of(
        "valid"_a = own.valid,
        "gave_up"_a = failure
                          ? dict_of("where"_a = failure->where, "broadcast"_a = failure->broadcast,
                                    "block"_a = failure->block, "sequence"_a = failure->sequence)
                          : nb::none(),
        "blocks"_a = own.blocks, "wait_cycles"_a = own.wait_cycles,
        "done"_a = follows_later_release() ? nb::cast(own.released) : nb::cast(own.done));
}

nb::object state_of(const TalkState::Messages& own) {
    const auto& failure = own.gave_up;
    return dict_of("head"_a = own.head, "tail"_a = own.tail, "sent"_a = own.sent,
                   "consumed"_a = own.consumed, "quota"_a = own.quota,
                   "gave_up"_a = failure ? dict_of("where"_a = failure->where,
                                                   "position"_a = failure->position,
                                                   "run"_a = failure->run, "seen"_a = failure->seen)
                                         : nb::none(),
                   "counter"_a = own.counter ? dict_of("run"_a = own.counter->run,
                                                       "serves"_a = own.counter->serves)
                                             : nb::none());
}

layout::Area area_of(const Four& words) { return {words[0], words[1], words[2], words[3]}; }
layout::Along along(bool by_rows) { return by_rows ? layout::Along::kRow : layout::Along::kColumn; }

}  // namespace

void add_talk_state(const TalkState& state, nb::dict& entry) {
    nb::list ports;
    for (const TalkState::Port& port : state.ports) {
        ports.append(dict_of("count"_a = port.count, "want"_a = port.want));
    }
    nb::list broadcasts;
    for (const TalkState::Broadcast& broadcast : state.broadcasts) {
        broadcasts.append(state_of(broadcast));
    }
    entry["ports"] = ports;
    entry["broadcasts"] = broadcasts;
    entry["dynamic"] = state_of(state.dynamic);
}

void bind_talk(nb::module_& module) {
    nb::class_<Dynamic>(module, "Dynamic")
        .def("__init__",
             [](Dynamic* self, Words handlers, const std::array<uint32_t, 8>& n, bool by_group) {
                 Dynamic options{std::move(handlers),
                                 n[0],
                                 n[1],
                                 n[2],
                                 n[3],
                                 n[4],
                                 n[5],
                                 n[6],
                                 n[7],
                                 by_group ? Dynamic::Quota::kGroup : Dynamic::Quota::kGrid};

                 new (self) Dynamic(std::move(options));
             })
        .def_rw("parts", &Dynamic::parts)
        .def_rw("direct_pairs", &Dynamic::direct_pairs)
        .def_rw("direct_offsets", &Dynamic::direct_offsets)
        .def_rw("x280_ranks", &Dynamic::x280_ranks)
        .def_rw("x280_cluster", &Dynamic::x280_cluster)
        .def_rw("hold_links", &Dynamic::hold_links)
        .def("validate", &Dynamic::validate)
        .def("check", &Dynamic::check)
        .def("buffers", [](const Dynamic& self) {
            std::vector<std::tuple<uint32_t, uint32_t, uint32_t>> shapes;
            for (const Buffer& buffer : self.buffers()) {
                shapes.emplace_back(buffer.index, buffer.page_bytes, buffer.pages);
            }
            return shapes;
        });
    module.def("broadcasts", [](XY grid, const std::vector<Panel>& panels, const Four& area,
                                bool by_rows, uint32_t noc) {
        std::vector<std::vector<XY>> lines;
        for (const layout::Broadcast& line :
             layout::broadcasts(grid, panels, area_of(area), along(by_rows), noc)) {
            lines.push_back(line.cores);
        }
        return lines;
    });
    module.def("broadcast_rect", [](const std::vector<XY>& cores, const Places& noc0,
                                    const Places& noc_xy, uint32_t noc) {
        return layout::broadcast_rect({cores}, {.noc0 = noc0, .noc_xy = noc_xy}, noc);
    });
    module.def("broadcast_args", [](XY grid, const std::vector<Panel>& panels, const Places& noc0,
                                    const Places& noc_xy, XY group, const Four& area, bool by_rows,
                                    uint32_t noc, const Four& buffer, bool split_panels) {
        return layout::broadcast_args({grid, panels, noc0, noc_xy}, {group.first, group.second},
                                      area_of(area), along(by_rows), noc,
                                      {buffer[0], buffer[1], buffer[2], buffer[3]}, split_panels);
    });
}

}  // namespace sunfleck::python
