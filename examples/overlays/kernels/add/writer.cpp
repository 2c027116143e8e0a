#include "../steps.h"

void km_overlay(km::Writer&, const Row& row) {
    for (uint32_t index = 0; index < row.count; ++index) {
        const uint32_t word = row.words[index];
        row.words[index] = word + row.operand;
    }
}
