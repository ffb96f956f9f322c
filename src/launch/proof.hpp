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
    // The names that a kernel reaches and that may tell. Nothing if it is not known what it
    // reaches.
    std::optional<Words> telling_names(std::string_view kernel) const;
    // Null if the source has none.
    const Outline* outline() const { return outline_ ? &*outline_ : nullptr; }

private:
    void add_telling_names(const std::vector<const Piece*>& pieces, Words& names) const;
    bool may_tell(const Piece& piece, std::size_t at) const;

    std::optional<Outline> outline_;
    // Variables, members, types, enumerators and labels, and macros that a build may be given.
    Words declared_;
    Words of_the_rest_; // the telling names that every kernel reaches
};

} // namespace clinch::inline v1::detail
