#pragma once

/// Marks what libsunfleck exports. Everything else in it is hidden.
#define SUNFLECK_API __attribute__((visibility("default")))
