// The rules of calls, races, and crashes.
#include <stdlib.h>
#include <string.h>

#include "api/debug/assert.h"
#include "api/debug/dprint.h"
#include "basics.h"

namespace {

struct Setting : Basics {
    void buffers() const;
    void transfers() const;
    void races() const;
    void contents() const;
    void habits() const;
    void faults() const;
};

__attribute__((noinline)) uint32_t recurse(volatile uint32_t* from) {
    uint32_t frame[99] = {*from};
    return recurse(frame) + frame[1];
}

void Setting::buffers() const {
    CASE(push_before_barrier) {
        if (reader) {
            cb_reserve_back(kQueue, 1);
            noc_async_read(in.get_noc_addr(0), get_write_ptr(kQueue), kPage);  // here
            broken ? void() : noc_async_read_barrier();
            cb_push_back(kQueue, 1);  // here
            noc_async_read_barrier();
        }
        writer ? consume() : void();
    }
    CASE(wrong_barrier) {
        if (reader) {
            cb_reserve_back(kQueue, 1);
            noc_async_read(in.get_noc_addr(0), get_write_ptr(kQueue), kPage);
            broken ? noc_async_write_barrier() : noc_async_read_barrier();  // here
            cb_push_back(kQueue, 1);                                        // here
            noc_async_read_barrier();
        }
        writer ? consume() : void();
    }
    CASE(pop_before_flush) {
        reader ? produce() : void();
        if (writer) {
            cb_wait_front(kQueue, 1);
            noc_async_write(get_read_ptr(kQueue), out.get_noc_addr(0), kPage);  // here
            broken ? void() : noc_async_writes_flushed();
            cb_pop_front(kQueue, 1);  // here
            noc_async_write_barrier();
        }
    }
    CASE(push_without_reserve) {
        if (reader) {
            broken ? void() : cb_reserve_back(kQueue, 1);
            fetch(get_write_ptr(kQueue));
            cb_push_back(kQueue, 1);  // here
        }
        writer ? consume() : void();
    }
    CASE(pop_without_wait) {
        if (reader) {
            produce();
            broken ? void() : cb_wait_front(kQueue, 1);
            cb_pop_front(kQueue, 1);  // here
        }
    }
    CASE(crosses_buffer_end) {
        if (reader) {
            produce();
            consume();
            cb_reserve_back(kQueue, 2);
            cb_push_back(kQueue, broken ? 2 : 0);  // here
        }
    }
    CASE(two_producers) {
        if (reader || (writer && broken)) {
            writer ? await() : void();
            cb_reserve_back(kQueue, 1);
            cb_push_back(kQueue, 1);  // here
            signal(0);
        }
        if (writer) {
            cb_wait_front(kQueue, 1 + broken);
            cb_pop_front(kQueue, 1 + broken);
        }
    }
    CASE(two_consumers) {
        if (reader) {
            produce();
            broken ? produce() : void();
        }
        if (writer || (reader && broken)) {
            reader ? await() : void();
            cb_wait_front(kQueue, 1);
            cb_pop_front(kQueue, 1);  // here
            signal(0);
        }
    }
    CASE(pages_left) {
        if (reader) {
            cb_reserve_back(kQueue, 2);
            fetch(get_write_ptr(kQueue));
            cb_push_back(kQueue, 1 + broken);  // here
        }
        writer ? consume() : void();
    }
    CASE(no_such_buffer) {
        reader ? cb_reserve_back(broken ? 9 : kQueue, 1) : void();  // here
    }
    CASE(no_such_semaphore) {
        reader ? noc_semaphore_set(at(get_semaphore(broken ? 99 : 1)), 1) : void();  // here
    }
    CASE(no_such_argument) {
        reader ? void(*at(scratch) = get_arg_val<uint32_t>(broken)) : void();  // here
    }
}

void Setting::transfers() const {
    if (!reader) {
        return;
    }
    fetch(scratch);
    CASE(transfer_outstanding) {
        noc_async_write(scratch, out.get_noc_addr(0), kPage);  // here
        if (broken) {
            return;
        }
    }
    CASE(misaligned) {
        noc_async_read(in.get_noc_addr(0), scratch + (broken ? 16 : 64), 64);  // here
    }
    CASE(outside_tensor) {
        noc_async_read(in.get_noc_addr(7 + broken), scratch, kPage);  // here
    }
    CASE(freed_tensor) {
        noc_async_read((broken ? freed : in).get_noc_addr(0), scratch, kPage);  // here
    }
    CASE(wrong_noc) {
        noc_async_write(scratch, out.get_noc_addr(0, 0, broken), kPage);  // here
    }
    CASE(multicast_count) {
        const uint64_t others = get_noc_multicast_addr(2, 2, 3, 2, scratch);
        noc_async_write_multicast(scratch, others, kPage, 2 + broken);  // here
    }
    CASE(multicast_corners) {
        const uint64_t others = get_noc_multicast_addr(2 + broken, 2, 3 - broken, 2, scratch);
        noc_async_write_multicast(scratch, others, kPage, 2);  // here
    }
    CASE(not_in_l1) {
        static uint32_t global[4];
        const uint32_t source = broken ? reinterpret_cast<uintptr_t>(global) : scratch;
        noc_async_write(source, out.get_noc_addr(0), 16);  // here
    }
    CASE(outside_l1) {
        noc_async_read(in.get_noc_addr(0), broken ? 0 : scratch, kPage);  // here
    }
    CASE(bad_noc_address) {
        noc_async_read(get_noc_addr(broken ? 40 : 1, 2, scratch), scratch + kPage, 16);  // here
    }
    CASE(word_to_dram) {
        noc_semaphore_inc(broken ? out.get_noc_addr(0) : on(1, semaphore), 1);  // here
    }
    CASE(packet_size) {
        const uint32_t bytes = broken ? 16400 : kPage;
        noc_async_read_one_packet(on(0, scratch), scratch + kPage, bytes);  // here
    }
    CASE(bad_tag) {
        noc_async_read_set_trid(15 + broken);  // here
    }
    noc_async_full_barrier();
}

void Setting::races() const {
    CASE(race_load_before_the_read_barrier) {
        if (reader) {
            noc_async_read(in.get_noc_addr(0), scratch, kPage);  // here
            broken ? void() : noc_async_read_barrier();
            *at(scratch + kPage) = at(scratch)[63];  // here
            noc_async_read_barrier();
        }
    }
    CASE(race_at_the_end_of_a_copy) {
        if (reader) {
            fetch(scratch);
            noc_async_read(in.get_noc_addr(0, 60), scratch + 60, 4);  // here
            broken ? void() : noc_async_read_barrier();
            *line_at(scratch + kPage) = *line_at(scratch);  // here
            noc_async_read_barrier();
        }
    }
    CASE(race_barrier_of_another_id) {
        if (reader) {
            noc_async_read_set_trid(3);
            noc_async_read(in.get_noc_addr(0), scratch, kPage);  // here
            noc_async_read_barrier_with_trid(3 + broken);
            *at(scratch + kPage) = *at(scratch);  // here
            noc_async_read_barrier();
        }
    }
    CASE(race_source_reused_before_the_flush) {
        if (reader) {
            fetch(scratch);
            noc_async_write(scratch, out.get_noc_addr(0), kPage);  // here
            broken ? void() : noc_async_writes_flushed();
            memset(const_cast<uint32_t*>(at(scratch)), 0, 8 * semaphore % 64 + 24);  // here
            noc_async_write_barrier();
        }
    }
    CASE(race_two_cpus_of_a_core) {
        if (reader) {
            *at(scratch) = 7;  // here
            noc_semaphore_set(at(semaphore), 1);
        } else if (writer) {
            broken ? void() : await();
            *at(scratch + kPage) = *at(scratch);  // here
        }
    }
    CASE(race_store_after_the_flag) {
        if (reader) {
            broken ? void(*at(scratch + 4) = 1) : void();
            *at(scratch) = 7;  // here
            broken ? void() : void(*at(scratch + 4) = 1);
        } else if (writer) {
            while (*at(scratch + 4) != 1) {
            }
            *at(scratch + kPage) = *at(scratch);  // here
        }
    }
    CASE(race_load_after_the_pop) {
        if (reader) {
            produce();
            produce();
            cb_reserve_back(kQueue, 1);
            *at(get_write_ptr(kQueue)) = 1;  // here
        } else if (writer) {
            cb_wait_front(kQueue, 2);
            const uint32_t page = get_read_ptr(kQueue);
            broken ? cb_pop_front(kQueue, 2) : void();
            *at(scratch) = *at(page);  // here
            broken ? void() : cb_pop_front(kQueue, 2);
        }
    }
    CASE(race_flag_on_another_route) {
        if (reader) {
            fetch(scratch);
            noc_async_write(scratch, out.get_noc_addr(1), kPage);  // here
            broken ? noc_async_writes_flushed() : noc_async_write_barrier();
            signal(1);
            noc_async_write_barrier();
        } else if (kReads && core == 1) {
            await();
            noc_async_read(out.get_noc_addr(1), scratch, kPage);  // here
            noc_async_read_barrier();
        }
    }
    CASE(race_two_cores_write_one_page) {
        if (kReads) {
            fetch(scratch);
            noc_async_write(scratch, out.get_noc_addr(broken ? 0 : core), kPage);  // here
            noc_async_write_barrier();
        }
    }
    CASE(race_multicast_before_the_receiver_is_ready) {
        if (reader) {
            fetch(scratch);
            broken ? void() : await();
            const uint64_t others = get_noc_multicast_addr(2, 2, 3, 2, scratch);
            noc_async_write_multicast(scratch, others, kPage, 2);  // here
            noc_async_write_barrier();
        } else if (kReads && core == 2) {
            *at(scratch + 128) = 0;  // here
            signal(0);
        }
    }
    CASE(race_unless_marked_deliberate) {
        if (core == 0 && broken) {
            *at(scratch) = 1;  // here
        } else if (core == 0) {
            *at(scratch + 4) = 1;  // sunfleck: deliberate race
        }
    }
}

// These show only when runs are compared.
void Setting::contents() const {
    CASE(never_written_page) {
        if (reader) {
            broken ? void() : fetch(scratch);
            noc_async_write(scratch, out.get_noc_addr(0), kPage);  // here
            noc_async_write_barrier();
        }
    }
    CASE(never_written_term_of_a_sum) {
        if (reader) {
            fetch(scratch);
            uint32_t sum = 0;
            for (uint32_t index = 0; index < 64U + broken; ++index) {
                sum += at(scratch)[index];  // here
            }
            *at(scratch) = sum;
            store(scratch);
        }
    }
    CASE(never_written_tensor) {
        if (reader) {
            noc_async_read((broken ? blank : in).get_noc_addr(0), scratch, kPage);  // here
            noc_async_read_barrier();
            store(scratch);
        }
    }
    CASE(schedule_decides_who_is_first) {
        if (kReads && core != 0) {
            broken || core == 1 ? void() : await();
            noc_inline_dw_write(on(0, get_semaphore(1)), core);  // sunfleck: deliberate race
            noc_async_write_barrier();
            signal(2);
            signal(0);
        } else if (reader) {
            fetch(scratch);
            noc_semaphore_wait(at(semaphore), 2);
            *at(scratch) = *at(get_semaphore(1));
            store(scratch);
        }
    }
    CASE(schedule_loses_a_signal) {
        if (reader) {
            broken ? noc_semaphore_set(at(semaphore), 0) : void();
            await();
        } else if (kReads && core == 1) {
            signal(0);
        }
    }
}

void Setting::habits() const {
    CASE(habit_reserve_two_and_push_one_at_a_time) {
        for (uint32_t lap = 0; lap < 3 && core == 0; ++lap) {
            reader ? cb_reserve_back(kQueue, 2) : void();
            for (uint32_t page = 0; page < 2; ++page) {
                reader ? fetch(get_write_ptr(kQueue)), cb_push_back(kQueue, 1) : consume();
            }
        }
    }
    CASE(habit_unaligned_addresses_that_agree) {
        if (reader) {
            noc_async_read(in.get_noc_addr(0, 6), scratch + 6, 10);
            noc_async_read_barrier();
            noc_async_write(scratch + 6, out.get_noc_addr(0, 22), 10);
            noc_async_write_barrier();
        }
    }
    CASE(habit_neighbouring_bytes) {
        if (core == 0) {
            reinterpret_cast<volatile uint8_t*>(at(scratch))[kReads] = 1;
            reinterpret_cast<volatile uint16_t*>(at(scratch))[2 + kReads] = 1;
        }
    }
    CASE(habit_padding_masked_later) {
        if (reader) {
            noc_async_read(in.get_noc_addr(0), scratch, 64);
            noc_async_read_barrier();
            for (uint32_t index = 0; index < 64; ++index) {
                const uint32_t word = at(scratch)[index];
                at(scratch + kPage)[index] = word & (index < 16 ? ~0U : 0);
            }
            store(scratch + kPage);
        }
    }
    CASE(habit_data_and_then_a_polled_flag_on_one_route) {
        const uint32_t flag = scratch + 2 * kPage;
        if (kReads && core == 1) {
            *at(flag) = 0;
        }
        for (uint32_t turn = 1; turn <= 3; ++turn) {
            if (reader) {
                noc_semaphore_wait(at(semaphore), turn);
                fetch(scratch);
                *at(flag) = turn;
                noc_async_write(scratch, on(1, scratch), kPage);
                noc_async_write(flag, on(1, flag), 4);
            } else if (kReads && core == 1) {
                signal(0);
                while (*at(flag) < turn) {
                    invalidate_l1_cache();
                }
                store(scratch);
            }
        }
        noc_async_write_barrier();
    }
    CASE(habit_multicast_and_then_its_semaphore) {
        if (reader) {
            fetch(scratch);
            noc_semaphore_set(at(semaphore), 1);
            const uint64_t others = get_noc_multicast_addr(2, 2, 3, 2, 0);
            noc_async_write_multicast(scratch, others | scratch, kPage, 2);
            noc_semaphore_set_multicast(semaphore, others | semaphore, 2);
        } else if (!kReads && core != 0) {
            await();
            noc_async_write(scratch, out.get_noc_addr(core), kPage);
        }
        noc_async_write_barrier();
    }
}

// These have no correct twin.
void Setting::faults() const {
    if (!reader) {
        return;
    }
    CASE(null_pointer) { *at(core) = 1; }
    CASE(bad_address) { at(scratch)[400000] = 1; }
    CASE(stack_overflow) { recurse(at(scratch)); }
    CASE(divide_by_zero) { *at(scratch) = 7 / core; }
    CASE(trap) { __builtin_trap(); }
    CASE(abort) { abort(); }
    CASE(overwrites_code) { *at(scratch - 8000) = 1; }
    CASE(read_overruns_buffer) {
        noc_async_read(on(1, scratch), scratch + 3 * kPage, 2 * kPage);
        noc_async_read_barrier();
    }
    CASE(internal_error) { sunfleck::device::fail("in-no-table", {"a header's mistake"}); }
    CASE(hang) { await(); }
    CASE(assert) { ASSERT(core == 5); }
    CASE(print_format) {
        DPRINT("{} and {}\n", core);
        DPRINT("{}\n", core, core);
    }
    CASE(fatal_push_without_reserve) {
        cb_reserve_back(kQueue, 2);
        cb_push_back(kQueue, 2);
        cb_push_back(kQueue, 1);
    }
    CASE(fatal_pop_without_wait) { cb_pop_front(kQueue, 1); }
    CASE(fatal_no_such_argument) { *at(scratch) = get_compile_time_arg_val(core + 9); }
    CASE(fatal_misaligned) { noc_semaphore_inc(on(1, semaphore + 2), 1); }
    CASE(fatal_outside_tensor) {
        noc_async_read(get_noc_addr_from_bank_id<true>(0, 0xffffffc0), scratch, kPage);
    }
    CASE(fatal_multicast_count) {
        noc_async_write_multicast(scratch, get_noc_multicast_addr(1, 2, 1, 2, scratch), kPage, 0);
    }
}

}  // namespace

void kernel_main() {
    const Setting setting{};
    const uint32_t group = get_common_arg_val<uint32_t>(6);
    group == 0 ? setting.buffers() : void();
    group == 1 ? setting.transfers() : void();
    group == 2 ? setting.races() : void();
    group == 3 ? setting.contents() : void();
    group == 4 ? setting.habits() : void();
    group == 5 ? setting.faults() : void();
}
