// What cores tell each other through GM, without the hardware's flags.
//
// A post carries all that its sender knows to be over. Mailboxes queue their posts, for the calls
// that block. A line of the data cache has one post, which stands for all who have published a
// store to it, and whoever then reads the line from GM learns that. It is used only while no two
// cores run.
#pragma once

#include <map>
#include <vector>

#include "ascend/pipes/trace.hpp"

namespace sunfleck::ascend {

/// A cross-core flag or a post on its way.
struct Signal {
    CardClock clock;
    Label label;

    void join(const Signal& other) { clock.join(other.clock); }
};

struct Post {
    uintptr_t address;
    bool is_line;
    PostId id;
    CardClock clock;
};

class PostOffice {
public:
    void deliver(const Post& post) {
        if (!post.is_line) {
            mailboxes_[post.address].push_back(post);
        } else if (const auto [known, is_new] = lines_.try_emplace(post.address, post); !is_new) {
            known->second.id = post.id;
            known->second.clock.join(post.clock);
        }
    }

    /// The next post that `reader` has not had, or null. Cores that share a reader's number
    /// compete.
    const Post* next(uintptr_t mailbox, uint32_t reader) {
        const std::vector<Post>& posts = mailboxes_[mailbox];
        size_t& seen = seen_[{mailbox, reader}];
        return seen < posts.size() ? &posts[seen++] : nullptr;
    }

    const Post* of_line(uintptr_t line) const {
        const auto found = lines_.find(line);
        return found != lines_.end() ? &found->second : nullptr;
    }

private:
    std::map<uintptr_t, std::vector<Post>> mailboxes_;
    std::map<std::pair<uintptr_t, uint32_t>, size_t> seen_;
    std::map<uintptr_t, Post> lines_;
};

}  // namespace sunfleck::ascend
