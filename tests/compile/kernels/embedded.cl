#include "offset.h"

kernel void answer(global int* out) { out[0] = OFFSET + 2; }
