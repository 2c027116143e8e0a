// What the process shows to the gdb of `sunfleck debug`, whose side is python/sunfleck/_gdb.
//
// gdb only reads memory. A call into the process could take a lock or overflow a fiber's stack, and
// so change the run. The library has no debug information for its types either. So each CPU, as it
// is loaded, publishes a text that says where its live fields are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sunfleck::debugger {

/// Whether `sunfleck debug` has started this very process. Call nothing else here unless it has.
/// Under `sunfleck debug --child`, the first call starts the program anew, in gdb.
bool is_attached();

/// A JSON object. Names and texts must need no escapes.
class Facts {
public:
    Facts& add(std::string_view name, uint64_t number);
    Facts& add(std::string_view name, std::string_view text);
    Facts& add(std::string_view name, const Facts& part);
    Facts& add(std::string_view name, const std::vector<Facts>& parts);
    Facts& add_address(std::string_view name, const void* address) {
        return add(name, reinterpret_cast<uintptr_t>(address));
    }
    /// The place and size of an integer or a pointer, which gdb reads when it needs the value.
    /// With `origin`, the place counts from there, and so holds for every object of that type.
    template <class Field>
    Facts& watch(std::string_view name, const Field& field, const void* origin = nullptr) {
        // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer's own size is meant
        constexpr size_t kBytes = sizeof(Field);
        return add(name, Facts()
                             .add("at", reinterpret_cast<uintptr_t>(&field) -
                                            reinterpret_cast<uintptr_t>(origin))
                             .add("bytes", kBytes));
    }

    std::string json() const { return "{" + members_ + "}"; }

private:
    Facts& add_json(std::string_view name, std::string_view json);

    std::string members_;
};

/// Lists a CPU until it is withdrawn, which must be before what it watches is gone.
void publish(const void* cpu, const Facts& facts);
/// Does nothing for one that is not listed.
void withdraw(const void* cpu);

/// A kernel's pointers are offsets in its core's window. This puts a file at the process's own
/// addresses from `first` to `end`. While a core is stopped, gdb copies its memory into the file,
/// and so can follow those pointers. At other times the file is empty, and an access faults.
void mirror(uint32_t first, uint32_t end);

/// Where gdb has a breakpoint. `news` is a line of JSON, and then the text to show.
void stop_for(const std::string& news);

}  // namespace sunfleck::debugger
