// The older path.
#pragma once

#include "api/dataflow/dataflow_api.h"
