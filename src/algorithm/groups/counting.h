// Scans across a work-group that add up counts.
#pragma once
#define T uint
#define combine(a, b) ((a) + (b))
#define BUILT_IN 1
#define FILLER 0u
#include "group.h"
