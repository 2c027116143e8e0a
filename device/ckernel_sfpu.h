#pragma once

#include "api/compute/common_globals.h"
#include "sunfleck_device/vector_faces.h"
