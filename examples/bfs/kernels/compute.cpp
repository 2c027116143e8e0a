// Breadth-first search without levels: a message offers a vertex a distance, and a vertex that
// takes the offer makes one to each of its neighbours. Vertex v belongs to rank v % ranks.
//
// Quota goes to the core that consumes a message, so a hub would soon have none. A core therefore
// only lends the last half of its quota: those messages are forwarded back to it, empty.
//
// Arguments: a0 the graph, a1 the scratch space (both in L1), a2 vertices a rank, a3 the root.
#include "komorebi/device/km_messages.hpp"

namespace {

constexpr uint32_t kNone = ~0U;
// The words of a message.
constexpr uint32_t kVertex = 1, kDistance = 2, kLender = 3, kMessageWords = 16;

using Words = volatile tt_l1_ptr uint32_t*;

/// One rank's vertices. All three compute threads must decide alike, so each has its own scratch.
class Search {
public:
    Search(km::Messages& messages, const km_command_t& command)
        : messages_(messages),
          vertices_(command.a2),
          first_edge_(km::l1(command.a0)),
          targets_(first_edge_ + vertices_ + 1),
          distance_(km::l1(command.a1) + 3 * vertices_ * COMPILE_FOR_TRISC),
          is_waiting_(distance_ + vertices_),
          waiting_(is_waiting_ + vertices_),
          kept_quota_((messages.quota() + 1) / 2) {
        for (uint32_t vertex = 0; vertex < vertices_; ++vertex) {
            distance_[vertex] = kNone;
            is_waiting_[vertex] = 0;
        }
    }

    void offer(uint32_t vertex, uint32_t distance) {
        if (distance >= distance_[vertex]) {
            return;
        }
        distance_[vertex] = distance;
        if (is_waiting_[vertex] == 0) {
            is_waiting_[vertex] = 1;
            waiting_[(head_ + count_++) % vertices_] = vertex;
        }
    }

    /// Makes as many offers as the quota allows.
    void spread() {
        while (messages_.quota() != 0 && find_edge()) {
            const uint32_t target = targets_[edge_++];
            uint32_t message[kMessageWords] = {};
            message[kVertex] = target / messages_.count();
            message[kDistance] = distance_[vertex_] + 1;
            message[kLender] = messages_.quota() <= kept_quota_ ? messages_.rank() : kNone;
            messages_.send(target % messages_.count(), message);
        }
    }

private:
    bool find_edge() {
        for (; edge_ == end_ && count_ != 0; --count_, head_ = (head_ + 1) % vertices_) {
            vertex_ = waiting_[head_];
            is_waiting_[vertex_] = 0;
            edge_ = first_edge_[vertex_];
            end_ = first_edge_[vertex_ + 1];
        }
        return edge_ != end_;
    }

    km::Messages& messages_;
    uint32_t vertices_;
    Words first_edge_, targets_, distance_, is_waiting_, waiting_;
    uint32_t kept_quota_;
    uint32_t head_ = 0, count_ = 0;
    uint32_t vertex_ = 0, edge_ = 0, end_ = 0;
};

}  // namespace

void kernel_main() {
    km::Compute compute;
    compute.run([&](const km_command_t& command) {
        km::Messages messages(compute, command);
        Search search(messages, command);
        if (messages.rank() == command.a3 % messages.count()) {
            search.offer(command.a3 / messages.count(), 0);
            search.spread();
        }
        while (const km::Packet packet = messages.next()) {
            for (uint32_t index = 0; index < packet.count; ++index) {
                if (const uint32_t vertex = packet[index][kVertex]; vertex != kNone) {
                    search.offer(vertex, packet[index][kDistance]);
                }
                if (const uint32_t lender = packet[index][kLender]; lender != kNone) {
                    const uint32_t empty[kMessageWords] = {0, kNone, 0, kNone};
                    messages.forward(lender, empty);
                } else {
                    messages.consume();
                }
            }
            messages.done(packet);
            search.spread();
        }
    });
}
