// The one line with which a process shows that long work is going on.
//
// On a terminal it stands after the cursor, which it does not move, and only while a Task lives. So
// it is gone whenever the program's own code runs, and spares a line that the program has begun.
// There is no thread for it: whoever waits calls Task::show. A notebook reads `current` instead.
// A forked child shows nothing, since its parent speaks for it.
#pragma once

#include <chrono>
#include <string>
#include <thread>

#include "sunfleck/export.hpp"

namespace sunfleck::progress {

/// How often one who only waits should call Task::show.
inline constexpr std::chrono::milliseconds kTick{200};

/// Work that may prove long. The line has the states of one thread's tasks, outermost first, and
/// the first of their names.
class SUNFLECK_API Task {
public:
    explicit Task(std::string name = {});
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;
    ~Task();

    /// Replaces its state, and draws the line if that is due.
    void show(std::string state = {});

private:
    const std::thread::id thread_ = std::this_thread::get_id();
    const std::string name_;
    std::string state_;
};

/// Takes the line off the terminal. Call it before printing while a Task lives.
SUNFLECK_API void hide();

void count_run();
void count_kernel_built();

/// Begins a new stretch of work. One that `is_long` shows at once.
SUNFLECK_API void restart(bool is_long);

/// The line, without control characters. Empty while the work is short, and soon after its end.
SUNFLECK_API std::string current();

/// Whether somebody watches standard error, and no other process is likely to write there.
SUNFLECK_API bool has_terminal();

}  // namespace sunfleck::progress
