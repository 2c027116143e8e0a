// A tensor's pages as ranges, and the ways to name a page or a shard in a transfer.
#pragma once

#include "api/dataflow/noc_address.h"

namespace tensor_accessor {

inline constexpr uint32_t kPadding = ~uint32_t{0};

class Page {
public:
    Page(uint64_t address, uint32_t id) : address_(address), id_(id) {}

    uint64_t noc_addr() const { return address_; }
    uint32_t page_id() const { return id_; }

private:
    uint64_t address_;
    uint32_t id_;
};

/// `Range` gives the page at each position, and the first position from one on that has a page.
template <class Range>
class PageIterator {
public:
    PageIterator(const Range& range, uint32_t position) : range_(range) { move_to(position); }

    const Page& operator*() const { return page_; }
    const Page* operator->() const { return &page_; }
    PageIterator& operator+=(uint32_t steps) {
        move_to(position_ + steps);
        return *this;
    }
    PageIterator& operator++() { return *this += 1; }
    PageIterator operator++(int) {
        const PageIterator before = *this;
        ++*this;
        return before;
    }
    bool operator==(const PageIterator& other) const { return position_ == other.position_; }

private:
    void move_to(uint32_t position) {
        position_ = position < range_.last ? range_.next_from(position) : range_.last;
        if (position_ != range_.last) {
            page_ = range_.at(position_);
        }
    }

    Range range_;
    uint32_t position_ = 0;
    Page page_{0, 0};
};

template <class Accessor>
struct Pages {
    PageIterator<Pages> begin() const { return {*this, first}; }
    PageIterator<Pages> end() const { return {*this, last}; }
    uint32_t next_from(uint32_t id) const { return id; }
    Page at(uint32_t id) const { return {accessor->get_noc_addr(id, 0, noc), id}; }

    const Accessor* accessor;
    uint32_t first;
    uint32_t last;  ///< One past.
    uint8_t noc;
};

template <class Accessor>
struct ShardPages {
    PageIterator<ShardPages> begin() const { return {*this, first}; }
    PageIterator<ShardPages> end() const { return {*this, last}; }
    uint32_t next_from(uint32_t page) const {
        while (page < last && accessor->page_at(shard, page) == kPadding) {
            ++page;
        }
        return page;
    }
    Page at(uint32_t page) const {
        return {accessor->get_shard_noc_addr(shard, page * accessor->transfer_bytes(), noc),
                accessor->page_at(shard, page)};
    }

    const Accessor* accessor;
    uint32_t shard;
    uint32_t first;
    uint32_t last;  ///< One past.
    uint8_t noc;
};

}  // namespace tensor_accessor

template <class Accessor>
struct PageView {
    explicit PageView(const Accessor& tensor) : accessor(tensor) {}
    uint64_t get_noc_addr(uint32_t page, uint32_t offset, uint8_t noc) const {
        return accessor.get_noc_addr(page, offset, noc);
    }

    const Accessor& accessor;
};

template <class Accessor>
struct ShardView {
    explicit ShardView(const Accessor& tensor) : accessor(tensor) {}
    uint64_t get_noc_addr(uint32_t shard, uint32_t offset, uint8_t noc) const {
        return accessor.get_shard_noc_addr(shard, offset, noc);
    }
    bool is_local_shard(uint32_t shard, uint8_t noc) const {
        return accessor.is_local_shard(shard, noc);
    }

    const Accessor& accessor;
};

/// Any accessor, so that several can be in one array. That one must outlive it.
class AbstractTensorAccessorWrapper {
public:
    AbstractTensorAccessorWrapper() = default;
    template <class Accessor>
    AbstractTensorAccessorWrapper(const Accessor& accessor)
        : accessor_(&accessor),
          find_([](const void* any, uint32_t page, uint32_t offset, uint8_t noc) {
              return static_cast<const Accessor*>(any)->get_noc_addr(page, offset, noc);
          }) {}

    uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, uint8_t noc = noc_index) const {
        return find_(accessor_, page, offset, noc);
    }

private:
    const void* accessor_ = nullptr;
    uint64_t (*find_)(const void*, uint32_t, uint32_t, uint8_t) = nullptr;
};
