#pragma once

#error "Sunfleck does not model sfpi:: code: use the vector unit's calls in api/compute/"
