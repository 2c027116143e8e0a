// What the vector unit's functions in the ttnn wheel take for granted.
#pragma once

#include "api/compute/common.h"
#include "ckernel.h"
#include "sunfleck_device/init_halves.h"
#include "sunfleck_device/thread_semaphores.h"
#include "sunfleck_device/wheel_support.h"
#if defined(TRISC_MATH) || defined(TRISC_PACK)
#include "sunfleck_device/vector_faces.h"
#endif
