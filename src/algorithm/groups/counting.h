// Scans across a work-group that add up counts.
#pragma once
#define T uint
#define OPERATION a + b
#define IDENTITY 0
#include "group.h"
