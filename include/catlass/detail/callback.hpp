#pragma once

/// A call with no arguments and no result. It does not own what it calls, and is empty by default.
struct Callback {
    void* functor = nullptr;
    void (*caller)(void*) = nullptr;

    void operator()() const {
        if (functor != nullptr) {
            caller(functor);
        }
    }
    explicit operator bool() const { return functor != nullptr; }
};

/// `*functor` must outlive every use of the result.
template <class Functor>
Callback MakeCallback(Functor* functor) {
    return {const_cast<void*>(static_cast<const void*>(functor)),
            [](void* target) { (*static_cast<Functor*>(target))(); }};
}
