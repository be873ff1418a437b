#include "read_flags.hpp"

namespace halosolve::cli {

void add_read_flags(std::vector<Flag>& flags, ReadOptions& target) {
    flags.push_back(choice_flag<Triangle>("--triangle", "What a matrix with entries on one side of its diagonal means",
                                          {{"symmetric", Triangle::symmetric},
                                           {"hermitian", Triangle::hermitian},
                                           {"skew", Triangle::skew},
                                           {"as-is", Triangle::as_is}},
                                          target.triangle));
    flags.push_back(choice_flag<Orientation>("--orientation", "Of a SciPy-style HDF5 group that does not record it",
                                             {{"csr", Orientation::csr}, {"csc", Orientation::csc}},
                                             target.orientation));
    flags.push_back(
        switch_flag("--complex-float", "A PETSc file is from a complex, single-precision build", target.complex_float));
    flags.push_back(switch_flag("--follow-links", "Let an HDF5 file lead into other files", target.follow_links));
}

}  // namespace halosolve::cli
