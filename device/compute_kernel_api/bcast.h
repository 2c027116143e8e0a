#pragma once

#include "api/compute/bcast.h"
