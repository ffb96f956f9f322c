#pragma once

#include "scene.hpp"

// What a hologram shows when it is lit again: for each pixel, the amplitude of the light at the
// depth between `nearest` and `farthest` where that is greatest.
Picture reconstruct(const Picture& hologram, double nearest, double farthest);

// Throws unless each point in the frame has its spot in the image, as bright as optics says.
void check_spots(const Picture& image, const std::vector<Point>& points);
