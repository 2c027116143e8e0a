#pragma once

#include "sunfleck_device/binding_tokens.h"
