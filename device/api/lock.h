#pragma once

/// Marks memory as in use until the end of a block. On Blackhole only the vendor's debugger heeds
/// it. A checked run finds such races without it.
template <class Release>
class Lock {
public:
    Lock(Release release) : release_(release) {}
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock() { release_(); }

private:
    Release release_;
};
