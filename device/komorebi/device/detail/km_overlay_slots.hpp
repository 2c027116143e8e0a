// Overlays: the reader fetches each part from DRAM into a slot, and the part's own CPU calls it.
// Private to Sunfleck.
//
// A slot changes hands only while its CPU is waiting in `load` for the new part. So whatever a CPU
// finds held stays held until its own next load, however far the reader is ahead.
#pragma once

#include "komorebi/device/detail/km_talking.hpp"

namespace km::detail {

#ifdef SUNFLECK_KM_OVERLAY_BOOK
constexpr uint32_t kOverlayBook = SUNFLECK_KM_OVERLAY_BOOK;
#else
constexpr uint32_t kOverlayBook = 0;
#endif

/// Added to the number of another program's overlay, so that it is not found.
constexpr uint32_t kForeignOverlay = 1U << 31;

FORCE_INLINE OverlayBook& overlay_book() { return in_l1<OverlayBook>(kOverlayBook); }

FORCE_INLINE bool has_part(uint32_t overlay, uint32_t part = kOwnPart) {
    return kOverlayBook != 0 && overlay < kOverlays &&
           overlay_book().directory[overlay][part].lines != 0;
}

FORCE_INLINE bool is_held(uint32_t overlay, uint32_t part = kOwnPart) {
    return has_part(overlay, part) && overlay_book().held[overlay][part].slot != 0;
}

constexpr uint32_t wanted_address(uint32_t part) {
    return kOverlayBook + offsetof(OverlayBook, wanted) + 4 * part;
}

FORCE_INLINE void note_use(uint32_t overlay) {
    overlay_book().held[overlay][kOwnPart].used_at = ++overlay_book().uses[kOwnPart];
}

#ifdef COMPILE_FOR_BRISC
/// An empty slot, or else that of the part which has been unused longest. 0 if all are in a call.
inline uint32_t take_slot(uint32_t part) {
    OverlayBook& book = overlay_book();
    uint32_t taken = 0;
    OverlayBook::Held* oldest = nullptr;
    const auto age_of = [&](const OverlayBook::Held& held) {
        return static_cast<uint16_t>(book.uses[part] - held.used_at);
    };
    for (uint32_t overlay = 0; overlay < kOverlays && taken < book.slots[part].count; ++overlay) {
        if (OverlayBook::Held& held = book.held[overlay][part]; held.slot != 0) {
            ++taken;
            oldest = held.calls == 0 && (oldest == nullptr || age_of(held) > age_of(*oldest))
                         ? &held
                         : oldest;
        }
    }
    if (taken < book.slots[part].count || oldest == nullptr) {
        return taken < book.slots[part].count ? taken + 1 : 0;
    }
    const uint32_t slot = oldest->slot;
    oldest->slot = 0;
    return slot;
}

/// Waits until the part's CPU wants this overlay too.
inline bool meet(const Role& reader, uint32_t overlay, uint32_t part) {
    const WordChange wish = common().await_change(
        wanted_address(part), 0, reader.wait_cycles(),
        placed({part == 1 ? "the writer to load overlay {} too" : "compute to load overlay {} too",
                overlay},
               kWhereOverlayMeet));
    return reader.survived(wish.end, kWhereOverlayMeet) &&
           (wish.word == overlay ||
            refuse(reader, kGaveBadItem, kWhereOverlayMeet,
                   {"it loads overlay {}, and another kernel of its core overlay {}", overlay,
                    wish.word}));
}

inline bool fetch_part(const Role& reader, uint32_t overlay, uint32_t part) {
    OverlayBook& book = overlay_book();
    if (part != kOwnPart && !meet(reader, overlay, part)) {
        return false;
    }
    const uint32_t slot = take_slot(part);
    if (slot == 0) {
        return refuse(reader, kGaveBadItem, kWhereOverlaySlots,
                      {"all {} slots are in a call; give the program more with slots(count=)",
                       book.slots[part].count});
    }
    const OverlayBook::Entry entry = book.directory[overlay][part];
    noc_async_read(get_noc_addr_from_bank_id<true>(core_on_island(reader.me()) % NUM_DRAM_BANKS,
                                                   book.store + entry.line * kLineBytes),
                   book.slots[part].address + (slot - 1) * book.slots[part].bytes,
                   entry.lines * kLineBytes);
    book.held[overlay][part] = {static_cast<uint8_t>(slot), 0, 1, book.uses[part]};
    return true;
}

inline bool fetch_parts(const Role& reader, uint32_t overlay, uint32_t missing) {
    common().zone("overlay load");
    uint32_t fetched = 0;
    for (uint32_t left = missing; left != 0 && fetch_part(reader, overlay, __builtin_ctz(left));
         left &= left - 1) {
        fetched |= left & -left;
    }
    noc_async_read_barrier();
    pay(Toll::kOverlayInstall);
    for (uint32_t left = fetched & ~1U; left != 0; left &= left - 1) {
        common().store_word(wanted_address(__builtin_ctz(left)), 0);
    }
    common().zone(nullptr);
    return fetched == missing;
}
#endif

/// `number` is the run's, and not a program's own.
[[gnu::noinline, gnu::flatten]] inline bool load_overlay(const Role& kernel, uint32_t number) {
    pay(Toll::kL1Load);  // The book is in L1.
#ifdef COMPILE_FOR_BRISC
    uint32_t lines = 0;
    uint32_t missing = 0;
    if (kOverlayBook != 0 && number < kOverlays) {
#pragma GCC unroll 5
        for (uint32_t part = 0; part < kParts; ++part) {
            const uint32_t size = overlay_book().directory[number][part].lines;
            lines |= size;
            missing |= size != 0 && overlay_book().held[number][part].slot == 0 ? 1U << part : 0;
        }
    }
    if (lines == 0) {
        return refuse(kernel, kGaveBadItem, kWhereOverlayFind,
                      {"the program has no overlay {}", number % kForeignOverlay});
    }
    return missing == 0 || fetch_parts(kernel, number, missing);
#else
    if (!has_part(number)) {
        return refuse(kernel, kGaveBadItem, kWhereOverlayFind,
                      {"the program has no overlay {} with a part for this kernel",
                       number % kForeignOverlay});
    }
    if (is_held(number)) {
        return true;
    }
    common().store_word(wanted_address(kOwnPart), number);
    const WaitEnd end = common().await_word(
        wanted_address(kOwnPart), Until::kEqual, 0, kernel.wait_cycles(),
        placed({"the reader to load overlay {} too", number}, kWhereOverlayMeet));
    if (end != WaitEnd::kReady) {
        common().store_word(wanted_address(kOwnPart), 0);
    }
    return kernel.survived(end, kWhereOverlayMeet);
#endif
}

/// The part must be held. It gets these two by reference.
[[gnu::noinline, gnu::flatten]] inline uint32_t call_overlay(uint32_t number,
                                                             const volatile void* first,
                                                             const volatile void* second) {
    OverlayBook::Held& held = overlay_book().held[number][kOwnPart];
    const bool is_fresh = held.is_fresh != 0;
    held.is_fresh = 0;
    ++held.calls;
    note_use(number);
    const uint32_t result =
        runtime().call_overlay(number, is_fresh, sunfleck::device::local_address(first),
                               sunfleck::device::local_address(second));
    --held.calls;
    return result;
}

/// Loads an overlay, and calls this kernel's part if it has one. False if it gave up. `result` is
/// the part's.
template <class Kernel, class Argument>
bool run_overlay(Kernel& kernel, uint32_t number, const Argument& argument, uint32_t& result) {
    if ((kOwnPart == 0 || has_part(number)) && !load_overlay(kernel, number)) {
        return false;
    }
    if (has_part(number)) {
        result = call_overlay(number, &kernel, &argument);
    }
    return true;
}

}  // namespace km::detail
