#define HEADER "offset.h"
#include HEADER

kernel void answer(global int* out) { out[0] = OFFSET + 3; }
