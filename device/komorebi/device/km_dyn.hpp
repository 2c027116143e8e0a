// The name of km_messages.hpp before release 0.1.0 of Komorebi.
#pragma once

#include "komorebi/device/km_messages.hpp"
