// A cluster of X280 CPUs, as a tile of the NoC.
//
// What runs on it is host code, between rounds. So it hears of a packet as soon as the NoC has
// timed it, which is before it arrives, and must not act on it before its time.
#pragma once

#include <span>
#include <vector>

#include "blackhole/noc/network.hpp"

namespace sunfleck::blackhole {

class X280 final : public Receiver {
public:
    /// A core's write into the first device::kX280MailboxBytes of the cluster's memory.
    struct Mail {
        Cycles time;
        TileId sender;
        uint32_t address;
        std::vector<uint32_t> words;
    };

    X280(TileId tile, Network& network) : id_(tile), network_(network) {}

    TileId id() const { return id_; }

    /// A write into the L1 of a core, issued at `time`. For a core of another card, that is when it
    /// has crossed the link.
    void write(Cycles time, TileId core, uint32_t address, std::span<const uint32_t> words,
               unsigned noc = 0) {
        network_.write_unqueued(time, id_, core, address, std::as_bytes(words), noc);
    }

    /// In the order of departure, which is not that of time.
    const std::vector<Mail>& mail() const { return mail_; }
    void clear_mail() { mail_.clear(); }

private:
    void receive(const Delivery& delivery) override;

    const TileId id_;
    Network& network_;
    std::vector<Mail> mail_;
};

}  // namespace sunfleck::blackhole
