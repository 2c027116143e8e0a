// The path in later releases of Komorebi.
#pragma once

#include "komorebi/device/km_program.hpp"
