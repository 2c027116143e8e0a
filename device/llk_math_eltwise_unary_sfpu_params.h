#pragma once

#include "sunfleck_device/vector_faces.h"
