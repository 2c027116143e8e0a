#pragma once

#include "sunfleck_device/compute_vector.h"
