#pragma once

#error "Sunfleck does not model chains: submit their calls as exclusive commands, one by one"
