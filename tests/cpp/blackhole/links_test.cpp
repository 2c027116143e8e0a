#include "blackhole/noc/links.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace sunfleck::blackhole {
namespace {

/// The outputs that a packet uses, by walking the torus: (x, y, 'x', 'y' or 't' for the tile).
std::set<std::tuple<int, int, char>> outputs_of(const Links::Packet& packet) {
    std::set<std::tuple<int, int, char>> outputs{{packet.to.x, packet.to.y, 't'}};
    int x = packet.from.x;
    int y = packet.from.y;
    for (const char axis : packet.noc == 0 ? std::string("xy") : std::string("yx")) {
        int& moving = axis == 'x' ? x : y;
        const int size = axis == 'x' ? 17 : 12;
        while (moving != (axis == 'x' ? packet.to.x : packet.to.y)) {
            outputs.emplace(x, y, axis);
            moving = (moving + (packet.noc == 0 ? 1 : size - 1)) % size;
        }
    }
    return outputs;
}

TEST(Links, APacketWaitsExactlyWhenItsRouteMeetsAnother) {
    std::mt19937 random(1);
    const auto place = [&] { return Place{uint8_t(random() % 17), uint8_t(random() % 12)}; };
    int meetings = 0;
    for (int trial = 0; trial < 3000; ++trial) {
        const Links::Packet first{unsigned(random() % 2), place(), place(), 2048};
        const Links::Packet second{unsigned(random() % 2), place(), place(), 2048};
        const auto used = outputs_of(first);
        const auto wanted = outputs_of(second);
        ASSERT_EQ(hops(first.from, first.to, first.noc), used.size() - 1);
        const bool meet = first.noc == second.noc &&
                          std::any_of(wanted.begin(), wanted.end(),
                                      [&](const auto& output) { return used.contains(output); });
        Links links;
        const Fine alone = links.send(first, 0).sent;
        // Between routers a packet is 33 flits of a cycle each. Into a tile it takes as long as
        // alone.
        const Fine wait = second.to.x == first.to.x && second.to.y == first.to.y ? alone : fine(33);
        ASSERT_EQ(links.send(second, 0).sent, meet ? alone + wait : alone);
        meetings += meet ? 1 : 0;
    }
    EXPECT_GT(meetings, 50);
}

TEST(Links, OnlyWritesLoseTimeAtTheLinkIntoATile) {
    for (const bool is_reply : {false, true}) {
        Links links;
        // They come from three sides, and share no other link.
        const Fine alone = links.send({0, {4, 5}, {5, 5}, 16384, is_reply}, 0).sent;
        links.send({0, {5, 4}, {5, 5}, 16384, is_reply}, 0);
        const Fine last = links.send({0, {5, 5}, {5, 5}, 16384, is_reply}, 0).sent;
        EXPECT_GE(last, 3 * alone);
        EXPECT_EQ(last == 3 * alone, is_reply);
    }
}

TEST(Links, RequestsTakeTurnsWithWritesAndPassReplies) {
    const Links::Packet request{0, {1, 2}, {9, 5}};
    const Fine turn = fine(costs::kChannelTurn);
    for (const bool is_reply : {false, true}) {
        Links links;
        links.send({0, {3, 2}, {5, 2}, 16384, is_reply}, 0);
        const Fine first = links.send_request(request, 0);
        EXPECT_EQ(first, is_reply ? 0 : fine(257));
        EXPECT_EQ(links.send_request(request, 0), first + turn);
        EXPECT_EQ(links.send_request({1, {1, 2}, {9, 5}}, 0), 0);
    }
}

}  // namespace
}  // namespace sunfleck::blackhole
