// Accesses that leave their place. The queue lies just before the scratch buffer, which is the
// last. A case's name is its rule's, and after "_as_" its shape.
#include "basics.h"

namespace {

__attribute__((noinline)) uint32_t sum_of(uint32_t count) {
    auto* words = static_cast<volatile uint32_t*>(__builtin_alloca(4 * count));
    words[count - 1] = count;
    return words[count - 1];
}

struct Setting : Basics {
    void when_checked() const;
    void across_runs() const;
};

void Setting::when_checked() const {
    if (!reader) {
        return;
    }
    const uint32_t end = scratch + 4 * kPage;
    CASE(outside_buffer_as_a_store_past_the_end) {
        at(end)[broken ? 3 : -1] = 1;  // here
    }
    CASE(outside_buffer_as_a_load_before_the_start) {
        fetch(scratch);
        *at(scratch) = at(scratch)[broken ? -1 : 0];  // here
    }
    CASE(outside_buffer_as_a_loop_into_the_next) {
        volatile uint32_t* const words = at(get_write_ptr(kQueue));
#pragma GCC unroll 1
        for (uint32_t index = 0; index < 2 * kPage / 4 + broken; ++index) {
            words[index] = 0;  // here
        }
    }
    CASE(read_overruns_buffer_as_a_loop_that_asks_again) {
        for (uint32_t page = 0; page < 2U + broken; ++page) {
            noc_async_read_page(page, in, get_write_ptr(kQueue) + page * kPage);  // here
        }
    }
    CASE(outside_buffer_as_a_loop_downwards_with_a_stride) {
        get_write_ptr(kQueue);
#pragma GCC unroll 1
        for (uint32_t page = 1; page <= 4U + broken; ++page) {
            *at(end - page * kPage) = 0;  // here
        }
    }
    CASE(outside_buffer_as_a_loop_that_should_serve_both) {
        const uint32_t first = get_write_ptr(kQueue);
        const uint32_t pages = broken ? 3 : 6;
#pragma GCC unroll 1
        for (uint32_t page = 0; page < pages; ++page) {
            noc_async_write(scratch, on(1, first + page * kPage), kPage);  // here
        }
    }
    CASE(read_overruns_buffer_as_a_page_of_the_next_that_is_not_reserved) {
        const uint32_t first = get_write_ptr(kQueue);
        if (!broken) {
            cb_reserve_back(kScratch, 1);
        }
#pragma GCC unroll 1
        for (uint32_t page = 0; page < 3; ++page) {
            noc_async_read_page(page, in, first + page * kPage);  // here
        }
    }
    CASE(outside_buffer_as_the_source_of_a_write) {
        fetch(end - kPage);
        noc_async_write(end - kPage + 16 * broken, out.get_noc_addr(0), kPage);  // here
    }
    CASE(outside_buffer_as_a_write_to_another_core) {
        fetch(scratch);
        noc_async_write(scratch, on(1, end - kPage + 16 * broken), kPage);  // here
    }
    CASE(read_overruns_buffer_as_a_page_too_many) {
        for (uint32_t page = 0; page < 4U + broken; ++page) {
            noc_async_read_page(page, in, scratch + page * kPage);  // here
        }
    }
    CASE(no_such_argument_as_a_pointer) {
        *at(scratch) = at(get_common_arg_addr(6))[broken];  // here
    }
    CASE(overwrites_code_as_the_zeros) {
        *at(broken ? MEM_ZEROS_BASE : scratch) = 1;  // here
    }
    CASE(beyond_reserve_as_a_read_in_the_first_lap) {
        cb_reserve_back(kQueue, 2 - broken);                        // here
        noc_async_read_page(0, in, get_write_ptr(kQueue) + kPage);  // here
        fetch(get_write_ptr(kQueue));
        cb_push_back(kQueue, 1);
        consume();
    }
    CASE(beyond_reserve_as_a_store_to_the_page_before) {
        produce();
        consume();
        cb_reserve_back(kQueue, 1);                      // here
        at(get_write_ptr(kQueue))[broken ? -1 : 0] = 1;  // here
    }
    CASE(index_beyond_wait_as_a_write) {
        produce();
        produce();
        cb_wait_front(kQueue, 2 - broken);                           // here
        noc_async_write_page(1, out, get_read_ptr(kQueue) + kPage);  // here
        noc_async_write_barrier();
        cb_wait_front(kQueue, 2);
        cb_pop_front(kQueue, 2);
    }
    CASE(stack_size) { *at(scratch) = sum_of(broken ? 2600 : 1500); }
    noc_async_full_barrier();
}

void Setting::across_runs() const {
    CASE(never_written_as_the_rest_of_an_earlier_lap) {
        for (uint32_t page = 0; page < 3 && reader; ++page) {
            cb_reserve_back(kQueue, 1);
            const uint32_t bytes = page == 2 ? kPage / 2 : kPage;
            for (uint32_t offset = bytes; offset < kPage && !broken; offset += 4) {
                *at(get_write_ptr(kQueue) + offset) = 0;
            }
            noc_async_read(in.get_noc_addr(page), get_write_ptr(kQueue), bytes);  // here
            noc_async_read_barrier();
            cb_push_back(kQueue, 1);
        }
        for (uint32_t page = 0; page < 3 && writer; ++page) {
            cb_wait_front(kQueue, 1);
            noc_async_write_page(page, out, get_read_ptr(kQueue));  // here
            noc_async_write_barrier();
            cb_pop_front(kQueue, 1);
        }
    }
    CASE(never_written_as_padding_that_is_not_filled_once) {
        for (uint32_t page = 0; page < 5 && reader; ++page) {
            cb_reserve_back(kQueue, 1);
            if (page < 2 && !broken) {
                noc_async_read(in.get_noc_addr(7), get_write_ptr(kQueue) + kPage / 2, kPage / 2);
            }
            noc_async_read(in.get_noc_addr(page), get_write_ptr(kQueue), kPage / 2);
            noc_async_read_barrier();
            cb_push_back(kQueue, 1);
            cb_wait_front(kQueue, 1);
            noc_async_write_page(page, out, get_read_ptr(kQueue));  // here
            noc_async_write_barrier();
            cb_pop_front(kQueue, 1);
        }
    }
    CASE(never_written_as_the_next_page_of_a_tensor) {
        if (reader) {
            fetch(scratch);
            noc_async_write_page(0, blank, scratch);
            noc_async_write_barrier();
            noc_async_read_page(broken, blank, scratch);  // here
            noc_async_read_barrier();
            store(scratch);
        }
    }
}

}  // namespace

void kernel_main() {
    const Setting setting{};
    const uint32_t group = get_common_arg_val<uint32_t>(6);
    group == 0 ? setting.when_checked() : void();
    group == 1 ? setting.across_runs() : void();
}
