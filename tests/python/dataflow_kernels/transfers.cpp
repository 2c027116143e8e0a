// A plain tt-metal kernel. Argument 0 picks the case; 1 and 2 are tensors; 3 is the core's rank.
#include "dataflow_api.h"

namespace {

constexpr uint32_t kPage = 128;
constexpr auto kDram = TensorAccessorArgs<0>();
constexpr auto kSharded = TensorAccessorArgs<kDram.next_compile_time_args_offset()>();

uint32_t argument(int index) { return get_arg_val<uint32_t>(index); }
volatile uint32_t* at(uint32_t address) { return reinterpret_cast<volatile uint32_t*>(address); }

// Page p of the input goes to page p of the output, each by another pair of calls.
void every_spelling(uint32_t l1) {
    const TensorAccessor accessor(kDram, argument(1));
    const InterleavedAddrGen<true> plain{.bank_base_address = argument(1), .page_size = kPage};
    const InterleavedPow2AddrGen<true> output{argument(2), 7};
    noc_async_read_tile(0, plain, l1);
    noc_async_read_one_packet(get_noc_addr(1, accessor), l1 + kPage, kPage);
    noc_async_read_one_packet_set_state(accessor.get_noc_addr(2), kPage);
    noc_async_read_one_packet_with_state(argument(1), l1 + 2 * kPage);
    noc_async_read_set_state(get_noc_addr_from_bank_id<true>(3, 0));
    noc_async_read_with_state(argument(1), l1 + 3 * kPage, kPage);
    noc_async_read_barrier();
    noc_async_read_set_trid(5, 1);
    noc_async_read_page(4, accessor, l1 + 4 * kPage, 0, 1);
    noc_async_read_barrier_with_trid(5, 1);

    noc_async_write_tile(0, output, l1);
    noc_async_write_one_packet(l1 + kPage, output.get_noc_addr(1), kPage);
    noc_async_write_one_packet_set_state(output.get_noc_addr(2), kPage);
    noc_async_write_one_packet_with_state(l1 + 2 * kPage, argument(2));
    noc_async_write_page(3, output, l1 + 3 * kPage, 64);
    noc_async_write_page(3, output, l1 + 3 * kPage + 64, 64, 64);
    noc_async_write<kPage, true, true>(l1 + 4 * kPage, output.get_noc_addr(4), kPage);
    noc_async_full_barrier();
}

// The first of the 3 x 2 cores from (5, 1) casts page 0 once the others are ready.
void multicast(uint32_t l1) {
    const uint32_t ready = get_semaphore(0);
    const uint32_t valid = get_semaphore(1);
    const auto rectangle = [](uint32_t address) {
        return get_noc_multicast_addr(6, 3, 10, 4, address);
    };
    if (get_relative_logical_x() + get_relative_logical_y() == 0) {
        noc_async_read_page(0, TensorAccessor(kDram, argument(1)), l1);
        noc_async_read_barrier();
        noc_semaphore_wait(at(ready), get_common_arg_val<uint32_t>(0));
        noc_async_write_multicast(l1, rectangle(l1), kPage, 5, true);
        noc_semaphore_set_multicast_loopback_src(ready, rectangle(valid), 6);
        noc_semaphore_inc_multicast(rectangle(valid), 1, 5);
    } else {
        noc_semaphore_inc(get_noc_addr(6, 3, ready), 1);
        noc_semaphore_wait_min(at(valid), get_common_arg_val<uint32_t>(0) + 1);
    }
    noc_async_write_page(argument(3), TensorAccessor(kDram, argument(2)), l1);
    noc_async_full_barrier();
}

// Output page 0 is what L1 held before the barrier, and page 1 is what it held after.
void skipped_barrier(uint32_t l1) {
    at(l1)[0] = 7;
    noc_async_read_page(0, TensorAccessor(kDram, argument(1)), l1);
    at(l1 + kPage)[0] = at(l1)[0];
    noc_async_read_barrier();
    noc_async_write_page(0, TensorAccessor(kDram, argument(2)), l1 + kPage);
    noc_async_write_page(1, TensorAccessor(kDram, argument(2)), l1);
    noc_async_write_barrier();
}

// Every core writes its rank to page 0, one after the other by the clock and from the last down.
void same_page(uint32_t l1) {
    at(l1)[0] = argument(3);
    for (volatile uint32_t turn = argument(3); turn < 120; turn = turn + 1) {
    }
    noc_async_write_page(0, TensorAccessor(kDram, argument(2)), l1);
    noc_async_write_barrier();
}

void sharded(uint32_t l1) {
    const TensorAccessor shards(kSharded, argument(1));
    noc_async_read_page((argument(3) + 1) % 6, shards, l1);
    noc_async_read_barrier();
    at(l1)[0] = shards.is_local_page(argument(3)) && !shards.is_local_page(argument(3) ^ 1);
    noc_inline_dw_write(get_noc_addr(l1 + 4), 0xAABBCCDD, 0b1100);
    noc_async_write_barrier();
    noc_async_write_page(argument(3), TensorAccessor(kDram, argument(2)), l1);
    noc_async_write_barrier();
}

void long_transfer(uint32_t l1) {
    noc_async_read(get_noc_addr_from_bank_id<true>(0, argument(1)), l1, 40000);
    noc_async_read_barrier();
    noc_async_write(l1, get_noc_addr_from_bank_id<true>(0, argument(2)), 40000);
    noc_async_write_barrier();
}

void hang(uint32_t l1) {
    at(l1)[0] = get_named_compile_time_arg_val("mark");
    cb_reserve_back(0, 1);
    cb_push_back(0, 1);
    WAYPOINT("SEMA");
    noc_semaphore_wait(at(get_semaphore(0)), 9);  // hangs
}

}  // namespace

void kernel_main() {
    void (*const cases[])(uint32_t) = {
        every_spelling, multicast, skipped_barrier, same_page, sharded, long_transfer, hang};
    cases[argument(0)](get_write_ptr(0));
}
