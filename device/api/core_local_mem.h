#pragma once

#include "api/lock.h"
#include "sunfleck_device/common_api.h"
#ifndef COMPILE_FOR_TRISC
#include "api/dataflow/noc.h"
#endif

/// A pointer into this core's L1, which `Noc` takes as an end.
template <class T, class Address = uint32_t>
class CoreLocalMem {
public:
    CoreLocalMem(Address address) : address_(address) {}
    CoreLocalMem(T* pointer) : address_(sunfleck::device::local_address(pointer)) {}

    Address get_address() const { return address_; }
    T* get_unsafe_ptr() const { return reinterpret_cast<T*>(uintptr_t{address_}); }
    T* operator->() const { return get_unsafe_ptr(); }
    T& operator*() const { return *get_unsafe_ptr(); }
    T& operator[](uint32_t index) const { return *(*this + index); }
    explicit operator bool() const { return address_ != 0; }

    CoreLocalMem operator+(int32_t items) const {
        return static_cast<Address>(address_ + items * sizeof(T));
    }
    CoreLocalMem operator-(int32_t items) const { return *this + -items; }
    int32_t operator-(const CoreLocalMem& other) const {
        return get_unsafe_ptr() - other.get_unsafe_ptr();
    }
    CoreLocalMem& operator+=(int32_t items) { return *this = *this + items; }
    CoreLocalMem& operator-=(int32_t items) { return *this = *this - items; }
    CoreLocalMem& operator++() { return *this += 1; }
    CoreLocalMem& operator--() { return *this -= 1; }
    CoreLocalMem operator++(int) { return ++*this - 1; }
    CoreLocalMem operator--(int) { return --*this + 1; }

    bool operator==(const CoreLocalMem& other) const { return address_ == other.address_; }
    bool operator<(const CoreLocalMem& other) const { return address_ < other.address_; }
    bool operator>(const CoreLocalMem& other) const { return other < *this; }
    bool operator<=(const CoreLocalMem& other) const { return !(other < *this); }
    bool operator>=(const CoreLocalMem& other) const { return !(*this < other); }

    [[nodiscard]] auto scoped_lock(size_t /*items*/) const {
        return Lock([] {});
    }

    uint32_t source_address() const { return address_; }
    uint32_t target_address() const { return address_; }

private:
    Address address_;
};
