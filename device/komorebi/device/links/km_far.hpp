// The path in later releases of Komorebi.
#pragma once

#include "komorebi/device/km_port.hpp"
