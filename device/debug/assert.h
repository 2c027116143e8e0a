// The older path.
#pragma once

#include "api/debug/assert.h"
