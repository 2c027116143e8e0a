// Semaphores and waits, in whatever order the run takes.
// A case's name is its rule's, and after "_as_" its shape.
#include "basics.h"

namespace {

/// Long enough for every other kernel to get as far as it can.
void pause() {
    for (volatile uint32_t turn = 0; turn < 20000; turn = turn + 1) {
    }
}

struct Setting : Basics {
    void when_checked() const;
    void hangs() const;
};

void Setting::when_checked() const {
    const bool sender = kReads && core == 1;
    const uint32_t answer = get_semaphore(1);
    CASE(semaphore_race_as_a_reset_between_batches) {
        for (uint32_t batch = 1; batch <= 2; ++batch) {
            if (reader) {
                await();
                noc_semaphore_set(at(semaphore), 0);  // here
                noc_semaphore_inc(on(1, answer), 1);
            } else if (sender) {
                fetch(scratch);
                noc_semaphore_inc(on(0, semaphore), 1);  // here
                noc_semaphore_wait_min(at(answer), broken ? 0 : batch);
            }
        }
        noc_async_atomic_barrier();
    }
    CASE(semaphore_race_as_a_reset_after_too_short_a_wait) {
        if (reader) {
            pause();
            noc_semaphore_wait_min(at(semaphore), 2 - broken);
            *at(semaphore) = 0;  // here
        } else if (kReads) {
            noc_semaphore_inc(on(0, semaphore), 1);  // here
            noc_async_atomic_barrier();
        }
    }
    CASE(semaphore_race_as_a_first_value_in_a_buffer) {
        if (reader) {
            *at(scratch) = 0;  // here
            signal(1);
        } else if (sender) {
            broken ? pause() : await();
            noc_semaphore_inc(on(0, scratch), 1);  // here
            noc_async_atomic_barrier();
        }
    }
    CASE(semaphore_race_as_a_flag_cleared_after_the_request) {
        if (reader) {
            broken ? signal(1) : void();
            noc_semaphore_set(at(answer), 0);  // here
            broken ? void() : signal(1);
        } else if (sender) {
            await();
            noc_semaphore_set(at(answer), 1);
            noc_semaphore_set_remote(answer, on(0, answer));  // here
            noc_async_write_barrier();
        }
    }
    CASE(semaphore_race_as_a_source_stored_to) {
        if (reader) {
            *at(answer) = 1;
            noc_semaphore_set_remote(answer, on(1, answer));  // here
            *at(answer) = 1 + broken;                         // here
            noc_async_write_barrier();
        }
    }
    CASE(semaphore_race_as_a_source_cleared_before_the_answer) {
        if (reader) {
            noc_semaphore_set(at(answer), 1);
            noc_semaphore_set_remote(answer, on(1, semaphore));  // here
            broken ? pause() : await();
            noc_semaphore_set(at(answer), 0);  // here
            noc_async_write_barrier();
        } else if (sender) {
            await();
            signal(0);
        }
    }
    CASE(semaphore_overshoot_as_a_second_increment) {
        if (reader) {
            noc_semaphore_wait(at(semaphore), 1);  // here
            signal(1);
        } else if (sender) {
            signal(0);
            broken ? pause() : await();
            noc_semaphore_inc(on(0, semaphore), 1);  // here
            noc_async_atomic_barrier();
        }
    }
    CASE(semaphore_overshoot_as_the_other_movers_next_value) {
        if (reader) {
            noc_semaphore_set(at(semaphore), 1);
            pause();
            noc_semaphore_wait_min(at(answer), broken ? 0 : 1);
            noc_semaphore_set(at(semaphore), 2);  // here
        } else if (writer) {
            noc_semaphore_wait(at(semaphore), 1);  // here
            noc_semaphore_set(at(answer), 1);
        }
    }
    CASE(semaphore_overshoot_as_a_reset_under_a_second_waiter) {
        if (sender) {
            signal(0);
        } else if (writer) {
            noc_semaphore_wait_min(at(semaphore), 1);  // here
            noc_semaphore_set(at(answer), 1);
        } else if (reader) {
            await();
            pause();
            noc_semaphore_wait_min(at(answer), broken ? 0 : 1);
            noc_semaphore_set(at(semaphore), 0);  // here
        }
    }
    CASE(semaphore_race_as_two_movers_that_count) {
        if (reader) {
            pause();
            noc_semaphore_wait_min(at(answer), broken ? 0 : 1);
        }
        if (core == 0) {
            *at(semaphore) = *at(semaphore) + 1;  // here
            writer ? noc_semaphore_set(at(answer), 1) : void();
        }
    }
    CASE(race_as_a_wait_that_saw_more_than_it_needed) {
        if (reader) {
            pause();
            noc_semaphore_wait_min(at(semaphore), 2 - broken);
            noc_async_write_page(0, out, scratch);  // here
        } else if (sender) {
            signal(0);
            fetch(scratch);
            noc_async_write(scratch, on(0, scratch), kPage);  // here
            signal(0);
        }
        noc_async_write_barrier();
    }
    CASE(race_as_a_wait_on_an_old_value) {
        if (reader) {
            await();
            noc_semaphore_wait_min(at(semaphore), 2 - broken);  // here
            noc_async_write_page(0, out, scratch);              // here
        } else if (sender) {
            *at(scratch) = 1;
            noc_async_write(scratch, on(0, scratch), 4);
            signal(0);
            fetch(scratch);
            noc_async_write(scratch, on(0, scratch), kPage);  // here
            signal(0);
        }
        noc_async_write_barrier();
    }
    CASE(second_waiter) {
        if (reader) {
            produce();
            cb_wait_front(kQueue, 1);  // here
            noc_semaphore_set(at(semaphore), 1);
        } else if (writer) {
            broken ? pause() : await();
            cb_wait_front(kQueue, 1);
            cb_pop_front(kQueue, 1);  // here
        }
    }
}

void Setting::hangs() const {
    CASE(hang_as_a_count_that_was_overshot) {
        if (reader) {
            pause();
            noc_semaphore_wait(at(semaphore), 2 - broken);  // here
            noc_semaphore_set(at(get_semaphore(1)), 1);
        } else if (writer) {
            noc_semaphore_wait(at(get_semaphore(1)), 1);
        } else if (kReads) {
            signal(0);
        }
    }
    CASE(hang_as_a_page_that_another_has_popped) {
        if (writer) {
            cb_wait_front(kQueue, 1);
            broken ? void() : await();
            cb_pop_front(kQueue, 1);  // here
        } else if (reader) {
            produce();
            pause();
            cb_wait_front(kQueue, 1);  // here
            signal(0);
        }
    }
    CASE(hang_as_a_reserve_of_what_it_holds) {
        if (writer) {
            produce();
            cb_wait_front(kQueue, 1);
            cb_reserve_back(kQueue, 1 + broken);  // here
            cb_pop_front(kQueue, 1);
            signal(0);
        } else if (reader) {
            await();
        }
    }
}

}  // namespace

void kernel_main() {
    const Setting setting{};
    const uint32_t group = get_common_arg_val<uint32_t>(6);
    group == 0 ? setting.when_checked() : void();
    group == 1 ? setting.hangs() : void();
}
