// The one mapping from the host API's exceptions to those of _sunfleck_native.errors.
#include "bindings.hpp"

namespace sunfleck::python {
namespace {

template <class... Attributes>
void raise(const char* class_name, const std::exception& error, const Attributes&... attributes) {
    const nb::object type = nb::module_::import_("_sunfleck_native.errors").attr(class_name);
    const nb::object instance = type(text_of(error.what()));
    ((instance.attr(attributes.first) = nb::cast(attributes.second)), ...);
    PyErr_SetObject(type.ptr(), instance.ptr());
}

void translate(const std::exception_ptr& pointer, void* /*payload*/) {
    using std::pair;
    try {
        std::rethrow_exception(pointer);
    } catch (const CommandTimeout& error) {
        const auto* messages = dynamic_cast<const MessagesGaveUp*>(&error);
        const MessagesGaveUp::Gave gave =
            messages != nullptr ? messages->gave : MessagesGaveUp::Gave{};
        raise(messages != nullptr ? "MessagesGaveUp" : "CommandTimeout", error,
              pair("_core_numbers", error.cores), pair("handle", error.handle),
              pair("slot", error.slot), pair("sequence", error.sequence),
              pair("group", pair(error.first, error.count)), pair("island", error.island),
              pair("given_up", error.given_up), pair("_reset", error.recovered),
              pair("_states", error.states ? *error.states : std::vector<CoreState>()),
              pair("_gave", std::tuple(gave.core, gave.where, gave.position, gave.text)));
    } catch (const KernelFailed& error) {
        raise("KernelFailed", error, pair("_core_numbers", error.cores));
    } catch (const EngineTimeout& error) {
        raise("EngineTimeout", error, pair("pending", error.pending));
    } catch (const EngineRejected& error) {
        raise("EngineRejected", error, pair("reason", static_cast<uint32_t>(error.reason)),
              pair("reason_name", engines::name_of(error.reason)));
    } catch (const EngineError& error) {
        raise("EngineFailed", error, pair("event", error.event), pair("earlier", error.earlier));
    } catch (const StopTimeout& error) {
        raise("StopTimeout", error, pair("pending", error.pending));
    } catch (const WaitTimeout& error) {
        raise("WaitTimeout", error, pair("pending", error.pending));
    } catch (const CommandRejected& error) {
        raise("CommandRejected", error, pair("handle", error.handle), pair("reason", error.reason),
              pair("reason_name", error.reason_name));
    } catch (const KernelSizeError& error) {
        raise("KernelSizeError", error);
    } catch (const KernelInstructionError& error) {
        raise("KernelInstructionError", error);
    } catch (const L1LayoutError& error) {
        raise("L1LayoutError", error, pair("table", error.table));
    } catch (const L1BudgetError& error) {
        raise("L1BudgetError", error, pair("table", error.table));
    } catch (const OverlayError& error) {
        raise("OverlayError", error);
    } catch (const BuildError& error) {
        raise("BuildError", error);
    } catch (const ChannelError& error) {
        raise("ChannelError", error);
    } catch (const ThreadFailed& error) {
        raise("ThreadFailed", error, pair("cluster", error.cluster),
              pair("_results", error.results));
    } catch (const ProgramError& error) {
        raise("ProgramError", error);
    } catch (const StartError& error) {
        raise("StartError", error);
    } catch (const GridTimeout& error) {
        raise("GridTimeout", error);
    } catch (const WallLimitExceeded& error) {
        raise("WallLimitExceeded", error);
    } catch (const SourceNotFound& error) {
        PyErr_SetObject(PyExc_FileNotFoundError, text_of(error.what()).ptr());
    } catch (const Error& error) {
        raise("KomorebiError", error);
    } catch (const abi::HeaderError& error) {
        raise("HeaderError", error);
    } catch (const std::out_of_range& error) {
        PyErr_SetObject(PyExc_KeyError, text_of(error.what()).ptr());
    }
}

}  // namespace

nb::str text_of(std::string_view bytes) {
    return nb::steal<nb::str>(
        PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "replace"));
}

void translate_errors() { nb::register_exception_translator(&translate); }

}  // namespace sunfleck::python
