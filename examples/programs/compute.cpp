#include "pages.h"

void km_program(km::Compute&, const km_command_t&) {}
