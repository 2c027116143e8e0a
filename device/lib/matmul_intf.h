#pragma once

#error \
    "Matmul is one of AscendC's high-level libraries, which Sunfleck does not have. Use Mmad or CATLASS."
