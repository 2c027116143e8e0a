#pragma once

#include "api/dataflow/noc_address.h"
