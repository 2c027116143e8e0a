#include "jit/library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <atomic>

#include "jit/errors.hpp"

namespace sunfleck::jit {
namespace {

// Descriptor numbers come round again, and the loader takes a path that it has seen for the same
// library. So each load spells the path its own way: a serial number in "/" and "./".
std::string unique_spelling(std::string path) {
    static std::atomic<uint64_t> loads{0};
    std::string serial;
    for (uint64_t bits = ++loads; bits != 0; bits >>= 1) {
        serial += (bits & 1) != 0 ? "./" : "/";
    }
    return path.insert(path.rfind('/') + 1, serial);
}

}  // namespace

Library::Library(const Binary& binary) : file_(*binary.image) {
    handle_ = dlopen(unique_spelling(file_->path()).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ == nullptr) {
        throw BuildError(fmt::format("cannot load a kernel: {}", dlerror()));
    }
    link_map* module = nullptr;
    dlinfo(handle_, RTLD_DI_LINKMAP, &module);
    base_ = module->l_addr;
    registration_.emplace(base_, binary.image);
    if (!binary.for_debugger) {
        file_.reset();
    }
}

Library::~Library() {
    registration_.reset();
    dlclose(handle_);
}

void* Library::find(const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) {
        throw BuildError(fmt::format("the kernel does not define {}", name));
    }
    return address;
}

}  // namespace sunfleck::jit
