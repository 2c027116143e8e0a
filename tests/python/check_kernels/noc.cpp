// The NoC's counters, command buffers and channels.
// A case's name is its rule's, and after "_as_" its shape.
#include "basics.h"

namespace {

struct Setting : Basics {
    void of_every_run() const;
    void when_checked() const;
};

void Setting::of_every_run() const {
    if (!reader) {
        return;
    }
    fetch(scratch);
    const uint64_t others = get_noc_multicast_addr(2, 2, 3, 2, scratch);
    CASE(transfer_outstanding_as_an_increment) {
        noc_semaphore_inc(on(1, semaphore), 1);  // here
        broken ? noc_async_write_barrier() : noc_async_atomic_barrier();
    }
    CASE(transfer_outstanding_as_an_increment_on_the_other_noc) {
        noc_semaphore_inc(on(1, semaphore), 1, 1);  // here
        noc_async_full_barrier(broken ? 0 : 1);
    }
    CASE(transfer_outstanding_as_a_flushed_result) {
        noc_async_write_page(0, out, scratch);  // here
        broken ? noc_async_writes_flushed() : noc_async_write_barrier();
    }
    CASE(transfer_outstanding_as_data_for_a_core_with_no_signal) {
        noc_async_write(scratch, on(1, scratch), kPage);  // here
        broken ? void() : noc_semaphore_set_remote(semaphore, on(1, semaphore));
        noc_async_writes_flushed();
    }
    CASE(transfer_outstanding_as_one_id_of_two) {
        noc_async_write_one_packet_with_trid(scratch, out.get_noc_addr(0), kPage, 1);  // here
        noc_async_write_one_packet_with_trid(scratch, out.get_noc_addr(1), kPage, 2);
        noc_async_writes_flushed();
        noc_async_write_barrier_with_trid(2 - !broken);
        noc_async_write_barrier_with_trid(2);
    }
    CASE(transfer_outstanding_as_an_inline_write) {
        noc_inline_dw_write(on(1, semaphore), 1);  // here
        broken ? noc_async_atomic_barrier() : noc_async_write_barrier();
    }
    CASE(transfer_outstanding_as_a_posted_write) {
        noc_async_write_one_packet<true, true>(scratch, on(1, scratch), kPage);  // here
        broken ? noc_async_write_barrier() : noc_async_posted_writes_flushed();
    }
    CASE(wrong_barrier_as_the_posted_flush) {
        produce();
        cb_wait_front(kQueue, 1);
        noc_async_write_page(0, out, get_read_ptr(kQueue));
        broken ? noc_async_posted_writes_flushed() : noc_async_writes_flushed();  // here
        cb_pop_front(kQueue, 1);                                                  // here
        noc_async_write_barrier();
    }
    CASE(stale_state_as_a_read_between) {
        noc_async_read_one_packet_set_state(in.get_noc_addr(0), kPage);
        noc_async_read_page(broken, in, scratch + kPage);                   // here
        noc_async_read_one_packet_with_state(in.get_noc_addr(0), scratch);  // here
        noc_async_read_barrier();
    }
    CASE(stale_state_as_another_length) {
        noc_async_read_one_packet_set_state(in.get_noc_addr(0), kPage);
        noc_async_read_with_state(in.get_noc_addr(0), scratch + kPage, kPage >> broken);  // here
        noc_async_read_one_packet_with_state(in.get_noc_addr(0), scratch);                // here
        noc_async_read_barrier();
    }
    CASE(stale_state_as_an_inline_write_between) {
        noc_async_write_one_packet_set_state(on(1, 0), 16);
        broken ? noc_inline_dw_write(on(2, semaphore), 1) : void();  // here
        noc_semaphore_set_remote(semaphore, on(2, get_semaphore(1)));
        noc_async_write_one_packet_with_state(scratch, scratch);  // here
        noc_async_write_barrier();
    }
    CASE(linked_multicast_as_a_read_inside) {
        noc_async_write_multicast(scratch, others, kPage, 2, true);                  // here
        noc_async_read(in.get_noc_addr(0), scratch + kPage, kPage, broken ? 0 : 1);  // here
        noc_async_write_multicast(scratch, others, kPage, 2);
        noc_async_write_barrier();
        noc_async_read_barrier(1);
    }
    CASE(linked_multicast_as_another_rectangle) {
        noc_async_write_multicast(scratch, others, kPage, 2, true);  // here
        const uint64_t some = get_noc_multicast_addr(2 + broken, 2, 3, 2, semaphore);
        noc_semaphore_set_multicast(semaphore, some, 2 - broken);  // here
        noc_async_write_barrier();
    }
    CASE(linked_multicast_as_the_last_request) {
        noc_async_write_multicast(scratch, others, kPage, 2, broken);  // here
        noc_async_write_barrier();
    }
    CASE(too_many_requests_as_writes) {
        const uint64_t target = on(1, scratch);
        for (uint32_t count = 0; count < 255U + broken; ++count) {
            noc_async_write_one_packet_with_trid(scratch, target, kPage, 2);  // here
        }
        noc_async_write_barrier_with_trid(2);  // here
    }
    CASE(empty_transfer) {
        noc_async_write(scratch, out.get_noc_addr(0), broken ? 0 : 1);  // here
        noc_async_write_barrier();
    }
    CASE(byte_mask) {
        noc_inline_dw_write(on(1, semaphore), 7, broken ? 0x3 : 0xF);  // here
        noc_async_write_barrier();
    }
}

void Setting::when_checked() const {
    CASE(race_as_an_increment_after_a_multicast) {
        if (reader) {
            fetch(scratch);
            const uint64_t others = get_noc_multicast_addr(2, 2, 3, 2, 0);
            noc_async_write_multicast(scratch, others | scratch, kPage, 2);  // here
            broken ? noc_semaphore_inc(on(1, semaphore), 1)
                   : noc_semaphore_inc_multicast(others | semaphore, 1, 2);
        } else if (kReads && core == 1) {
            await();
            noc_async_write_page(0, out, scratch);  // here
        }
        noc_async_full_barrier();
    }
    CASE(race_as_a_read_back_in_another_channel) {
        if (reader) {
            fetch(scratch);
            noc_async_write(scratch, out.get_noc_addr(0), kPage, 0, 1 + broken);  // here
            noc_async_read(out.get_noc_addr(0), scratch + kPage, kPage);          // here
            noc_async_full_barrier();
        }
    }
    CASE(race_as_two_writes_on_two_nocs) {
        if (reader) {
            fetch(scratch);
            noc_async_write(scratch, on(1, scratch), kPage);          // here
            noc_async_write(scratch, on(1, scratch), kPage, broken);  // here
            noc_async_write_barrier(0);
            noc_async_write_barrier(1);
        }
    }
    CASE(race_as_a_posted_write_behind_a_barrier) {
        if (reader) {
            fetch(scratch);
            const uint64_t page = out.get_noc_addr(0);
            if (broken) {
                noc_async_write<kPage, true, true>(scratch, page, kPage);  // here
            } else {
                noc_async_write(scratch, page, kPage);
            }
            noc_async_full_barrier();
            signal(1);
        } else if (kReads && core == 1) {
            await();
            noc_async_read_page(0, out, scratch);  // here
            noc_async_read_barrier();
        }
    }
    CASE(race_as_a_small_multicast_and_an_increment) {
        if (reader) {
            fetch(scratch);
            const uint64_t both = get_noc_multicast_addr(2, 2, 3, 2, scratch);
            noc_async_write_multicast(scratch, both, 64, 2);  // here
            broken ? noc_async_writes_flushed() : noc_async_write_barrier();
            signal(1);
        } else if (kReads && core == 1) {
            await();
            *at(scratch + kPage) = at(scratch)[3];  // here
        }
        noc_async_full_barrier();
    }
    CASE(race_as_a_small_write_behind_the_atomic_barrier) {
        if (reader) {
            fetch(scratch);
            noc_async_write(scratch, on(0, scratch + kPage), 64);  // here
            broken ? noc_async_atomic_barrier() : noc_async_write_barrier();
            *at(scratch + 2 * kPage) = *at(scratch + kPage);  // here
            noc_async_write_barrier();
        }
    }
    CASE(stale_cache_as_a_poll) {
        if (reader) {
            while (*at(semaphore) == 0) {  // here
                broken ? void() : invalidate_l1_cache();
            }
        } else if (kReads && core == 1) {
            fetch(scratch);
            signal(0);
        }
    }
    CASE(stale_cache_as_a_page_of_the_next_lap) {
        for (uint32_t page = 0; page < 3 && core == 0; ++page) {
            if (reader) {
                cb_reserve_back(kQueue, 1);
                *at(get_write_ptr(kQueue)) = page;
                cb_push_back(kQueue, 1);
            } else {
                cb_wait_front(kQueue, 1);
                broken ? void() : invalidate_l1_cache();
                *at(scratch) = *at(get_read_ptr(kQueue));  // here
                cb_pop_front(kQueue, 1);
            }
        }
    }
}

}  // namespace

void kernel_main() {
    const Setting setting{};
    const uint32_t group = get_common_arg_val<uint32_t>(6);
    group == 0 ? setting.of_every_run() : void();
    group == 1 ? setting.when_checked() : void();
}
