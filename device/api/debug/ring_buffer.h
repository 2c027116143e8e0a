// As in a build of tt-metal without its watcher, these record nothing.
#pragma once

#define WATCHER_RING_BUFFER_INIT() ((void)0)
#define WATCHER_RING_BUFFER_PUSH(word) ((void)0)
