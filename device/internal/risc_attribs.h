#pragma once

#include "sunfleck_device/kernel.h"
