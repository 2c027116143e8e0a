// The older path.
#pragma once

#include "api/debug/dprint.h"
