// The host's side: the device and its stream, and arrays that go between files and global memory.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "acl/acl.h"

#define CHECK_ACL(call)                                                                    \
    do {                                                                                   \
        if (const aclError error = (call); error != ACL_SUCCESS) {                         \
            std::fprintf(stderr, "%s:%d: %s gave %d\n", __FILE__, __LINE__, #call, error); \
            std::exit(1);                                                                  \
        }                                                                                  \
    } while (false)

class Device {
public:
    Device() {
        CHECK_ACL(aclInit(nullptr));
        CHECK_ACL(aclrtSetDevice(0));
        CHECK_ACL(aclrtCreateStream(&stream_));
    }
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    ~Device() {
        for (void* memory : allocated_) {
            aclrtFree(memory);
        }
        aclrtDestroyStream(stream_);
        aclrtResetDevice(0);
        aclFinalize();
    }

    uint8_t* Allocate(size_t bytes) {
        void* memory = nullptr;
        CHECK_ACL(aclrtMalloc(&memory, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
        allocated_.push_back(memory);
        return static_cast<uint8_t*>(memory);
    }

    uint8_t* Load(const char* path, size_t bytes) {
        std::vector<char> host(bytes);
        std::ifstream file(path, std::ios::binary);
        if (!file.read(host.data(), bytes) || file.peek() != EOF) {
            std::fprintf(stderr,
                         "%s does not hold exactly %zu bytes; give program.py and the C++ the "
                         "same element types and sizes\n",
                         path, bytes);
            std::exit(1);
        }
        uint8_t* memory = Allocate(bytes);
        CHECK_ACL(aclrtMemcpy(memory, bytes, host.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE));
        return memory;
    }

    void Save(const char* path, const uint8_t* memory, size_t bytes) {
        std::vector<char> host(bytes);
        CHECK_ACL(aclrtMemcpy(host.data(), bytes, memory, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
        if (!std::ofstream(path, std::ios::binary).write(host.data(), bytes).flush()) {
            std::fprintf(stderr, "cannot write %s\n", path);
            std::exit(1);
        }
    }

    /// Calls `launch(stream)`, waits for its kernels, and prints the microseconds that they took.
    template <class Launch>
    void Time(Launch launch) {
        aclrtEvent start = nullptr, end = nullptr;
        CHECK_ACL(aclrtCreateEvent(&start));
        CHECK_ACL(aclrtCreateEvent(&end));
        CHECK_ACL(aclrtRecordEvent(start, stream_));
        launch(stream_);
        CHECK_ACL(aclrtRecordEvent(end, stream_));
        CHECK_ACL(aclrtSynchronizeDevice());
        float milliseconds = 0;
        CHECK_ACL(aclrtEventElapsedTime(&milliseconds, start, end));
        CHECK_ACL(aclrtDestroyEvent(start));
        CHECK_ACL(aclrtDestroyEvent(end));
        std::printf("%.2f us of card time\n", milliseconds * 1000);
    }

private:
    aclrtStream stream_ = nullptr;
    std::vector<void*> allocated_;
};
