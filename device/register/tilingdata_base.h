#pragma once

#error \
    "Tiling data is one of AscendC's high-level libraries, which Sunfleck does not have. Pass the kernel a plain struct."
