#pragma once

#include "sunfleck_device/data_format.h"
