#include "language/driver.hpp"

int main(int count, char** words) {
    return sunfleck::language::run_driver({words + 1, words + count});
}
