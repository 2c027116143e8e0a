// What the gdb of `sunfleck debug` is told of a core: see base/debugger.hpp.
#include <vector>

#include "ascend/core.hpp"
#include "ascendc/tensor.h"
#include "base/debugger.hpp"

namespace sunfleck::ascend {

Core::~Core() {
    if (debugger::is_attached()) {
        debugger::withdraw(&cpu_);
    }
}

void Core::show_to_debugger(uint32_t block_step) const {
    using debugger::Facts;
    // By the number of a LocalTensor's position.
    std::vector<Facts> memories(static_cast<size_t>(AscendC::TPosition::MAX));
    for (size_t position = 0; position < memories.size(); ++position) {
        const Space space = detail::space_of(static_cast<AscendC::TPosition>(position));
        if (space != Space::kNone) {
            memories[position]
                .add("name", facts(space).name)
                .add("bytes", facts(space).bytes)
                .watch("data", datapath_.local_memory(space).data());
        }
    }
    const char* const name = is_cube(index_)             ? "cube"
                             : identity_.sub_blocks == 1 ? "vector"
                             : identity_.sub_block == 0  ? "vector0"
                                                         : "vector1";
    Facts all;
    cpu_.describe_to_debugger(all);
    debugger::publish(
        &cpu_, all.add("machine", "ascend")
                   .watch("block", identity_.block)
                   .add("blocks", identity_.blocks)
                   .add("block_step", block_step)
                   .add("cpu", name)
                   .add("title", cpu_.name())
                   .add("number", index_)
                   .add("memories", memories)
                   .watch("call", decoder_.label().name)
                   .watch("awaited_flag", awaited_id_)
                   .watch("core_state", state_)
                   .add("core_states", Facts()
                                           .add("flag", static_cast<uint64_t>(State::kAwaitingFlag))
                                           .add("post", static_cast<uint64_t>(State::kAwaitingPost))
                                           .add("ended", static_cast<uint64_t>(State::kEnded))));
}

}  // namespace sunfleck::ascend
