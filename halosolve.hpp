// Everything that a program needs to solve A x = b. Functors of your own also need a launcher from kernels/.
#pragma once

#include <halosolve/distribution/matrix_operations.hpp>
#include <halosolve/distribution/matrix_products.hpp>
#include <halosolve/distribution/partitioners.hpp>
#include <halosolve/distribution/redistribution.hpp>
#include <halosolve/io/gallery.hpp>
#include <halosolve/io/read.hpp>
#include <halosolve/io/write.hpp>
#include <halosolve/kernels/arrays.hpp>
#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/dense.hpp>
#include <halosolve/kernels/fused.hpp>
#include <halosolve/kernels/many_vectors.hpp>
#include <halosolve/kernels/profile_database.hpp>
#include <halosolve/kernels/sparse.hpp>
#include <halosolve/kernels/sparse_conversion.hpp>
#include <halosolve/kernels/sparse_entries.hpp>
#include <halosolve/kernels/sparse_structure.hpp>
#include <halosolve/kernels/transpose.hpp>
#include <halosolve/kernels/tuning.hpp>
#include <halosolve/solvers/solver.hpp>
