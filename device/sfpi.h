// Code for the vector unit in C++: variables of 32 lanes, and conditions on them.
#pragma once

#include "sunfleck_device/sfpi_functions.h"
#include "sunfleck_device/sfpi_modes.h"
#include "sunfleck_device/sfpi_registers.h"
