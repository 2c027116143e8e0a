#include "metal/ttnn/stand_in.hpp"

int main(int count, char** words) { return sunfleck::ttnn::run_stand_in({words, words + count}); }
