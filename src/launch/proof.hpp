// Decides which kernels of a source cannot observe their work-groups or their range.
//
// A kernel learns of those only through a name that the compiler provides. So it is free if every
// name in all that it can reach (see outline.hpp) is either known to tell nothing, or the source's
// own. Any doubt ends the proof: a kernel that is wrongly kept back only runs as it was written.
#pragma once

#include "launch/outline.hpp"

namespace clinch::inline v1::detail {

class ShapeProof {
public:
    ShapeProof(std::string_view text, std::string_view flags);
    bool shape_free(std::string_view kernel) const;

private:
    bool tell_nothing(const std::vector<const Piece*>& pieces) const;
    bool tells_nothing(const Piece& piece) const;

    std::optional<Outline> outline_;
    // Variables, members, types, enumerators and labels, and macros that a build may be given.
    Words declared_;
    bool rest_tells_nothing_ = false; // nor does anything that it reaches
};

} // namespace clinch::inline v1::detail
