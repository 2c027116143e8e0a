#pragma once

#include "experimental/blaze_rt_arg.h"
