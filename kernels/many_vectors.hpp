// One vector with many, as in Gram-Schmidt. y is read once for every 64 of the others.
#pragma once

#include <span>
#include <vector>

#include <halosolve/kernels/coefficient.hpp>
#include <halosolve/kernels/profile.hpp>
#include <halosolve/kernels/result.hpp>

namespace halosolve {

// From Vectors or Buffers: std::vector<ConstView<T>> xs(basis.begin(), basis.end()).
template <class T>
using Views = std::span<const ConstView<As<T>>>;

// <xⱼ, y> for every j, with one MPI reduction. A place on the device needs an element for each.
template <class T, class To = Now>
Answer<To, std::vector<Wide<T>>, Wide<T>> dots(Views<T> xs, const ConstView<T>& y, To to = {});

// place[2 j] <- <xⱼ, y> and place[2 j + 1] <- <xⱼ, z>, in one pass and with one MPI reduction.
template <class T>
void dots_with_two(Views<T> xs, const ConstView<T>& y, const ConstView<T>& z, View<Wide<T>> place);

// y <- y + factor Σ aⱼ xⱼ, with a on the host, or on the device as dots() leaves it. No xⱼ may overlap y.
template <class T>
void add_multiples(std::span<const As<T>> a, Views<T> xs, View<T> y, Factor<T> factor = 1);
template <class T>
void add_multiples(const ConstView<Wide<T>>& a, Views<T> xs, View<T> y, Factor<T> factor = 1);

// The same two kernels as products with the matrix X whose columns are xs, for gemv(), which checks the arguments.
// y <- alpha X v + beta y
template <class T>
void multiply_columns(const Profile& profile, Factor<T> alpha, Views<T> xs, const ConstView<T>& v, Factor<T> beta,
                      View<T> y);
// v <- alpha Xᴴ y + beta v, or with Xᵀ if not `conjugated`
template <class T>
void dot_columns(bool conjugated, Factor<T> alpha, Views<T> xs, const ConstView<T>& y, Factor<T> beta, View<T> v);

}  // namespace halosolve
