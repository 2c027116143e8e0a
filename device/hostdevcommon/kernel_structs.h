#pragma once

#include "sunfleck_device/buffer_names.h"
