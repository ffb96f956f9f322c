// Scans across a work-group that add up counts.
#pragma once
#define T uint
#define OPERATION a + b
#define BUILT_IN 1
#define FILLER 0
#include "group.h"
