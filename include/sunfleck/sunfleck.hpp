// The host API of the software Blackhole card.
#pragma once

#include "sunfleck/abi.hpp"
#include "sunfleck/session.hpp"
