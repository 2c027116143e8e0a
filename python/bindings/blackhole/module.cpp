#include "bindings.hpp"

NB_MODULE(_blackhole, module) {
    using namespace sunfleck::python;
    nb::set_leak_warnings(false);  // A script may end with its session open.
    translate_errors();
    bind_talk(module);
    bind_threads(module);
    bind_overlays(module);
    bind_states(module);
    bind_descriptions(module);
    bind_settings(module);
    bind_session(module);
    bind_run(module);
    bind_findings(module);
    bind_progress(module);
}
