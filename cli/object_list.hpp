// A file's objects, for `info`.
#pragma once

#include <halosolve/io/object.hpp>

#include "command.hpp"

namespace halosolve::cli {

// Adds the record's `objects`, and a line for each of the first `most_lines`. Those of `system` are marked.
void add_objects(const std::vector<FileObject>& objects, const std::optional<StoredSystem>& system,
                 std::size_t most_lines, Outcome& outcome);

}  // namespace halosolve::cli
