#pragma once

#define OFFSET 40
