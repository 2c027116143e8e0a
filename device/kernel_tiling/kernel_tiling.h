// On the card this has the tiling structs of the high-level libraries, which Sunfleck does not
// have. `sunfleck c++` says so when one of their names is used.
#pragma once
