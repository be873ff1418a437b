// The functors of the vector updates, for those who combine them with sums (see reductions.hpp) or write their own.
// A is the type of the coefficients. Steps run in order, each seeing the last.
#pragma once

#include <halosolve/kernels/coefficient.hpp>
#include <halosolve/kernels/fused.hpp>

namespace halosolve::functors {

template <class T>
struct Fill {
    Coefficient<T> value;
    HALOSOLVE_HD void init() { resolve(value); }
    HALOSOLVE_HD void operator()(T& x) const { x = *value; }
};

// static_cast, which also takes any real type to a complex one.
template <class To, class From>
HALOSOLVE_HD To convert(From x) {
    if constexpr (is_complex<From>) {
        return static_cast<To>(x);
    } else {
        return static_cast<Real<To>>(x);
    }
}

struct Copy {
    template <class X, class Y>
    HALOSOLVE_HD void operator()(X x, Y& y) const {
        y = convert<Y>(x);
    }
};

struct Swap {
    HALOSOLVE_HD void operator()(auto& x, auto& y) const {
        const auto old = x;
        x = y;
        y = old;
    }
};

// y <- a x
template <class A>
struct Axy {
    Coefficient<A> a;
    HALOSOLVE_HD void init() { resolve(a); }
    HALOSOLVE_HD void operator()(auto x, auto& y) const { y = a * x; }
};

// a x, where a = 0 leaves out x even if it is NaN.
template <class T>
HALOSOLVE_HD T unless_zero(T a, T x) {
    return a * (a == T{} ? T{} : x);
}

// z <- a x + b y, where b = 0 leaves out y
template <class A>
struct Add {
    Coefficient<A> a, b;
    HALOSOLVE_HD void init() { resolve(a, b); }
    HALOSOLVE_HD void operator()(A x, A y, A& z) const { z = a * x + unless_zero(*b, y); }
};

// (x, y) <- (h11 x + h12 y, h21 x + h22 y)
template <class A>
struct Rotate {
    Coefficient<A> h11, h21, h12, h22;
    const A* modified = nullptr;  // if given, rotm's (flag, h11, h21, h12, h22), which replace those

    // Returns false for the identity.
    HALOSOLVE_HD bool init() {
        resolve(h11, h21, h12, h22);
        if (!modified) return true;
        const A flag = modified[0];
        h11.set(flag == 0 ? 1 : modified[1]);
        h21.set(flag > 0 ? -1 : modified[2]);
        h12.set(flag > 0 ? 1 : modified[3]);
        h22.set(flag == 0 ? 1 : modified[4]);
        return flag != -2;
    }
    HALOSOLVE_HD void operator()(auto& x, auto& y) const {
        const auto old = x;
        x = h11 * old + h12 * y;
        y = h21 * old + h22 * y;
    }
};

template <class A>
struct Ax {
    Coefficient<A> a;
    HALOSOLVE_HD void init() { resolve(a); }
    HALOSOLVE_HD void operator()(auto& x) const { x = a * x; }
};

template <class A>
struct Axpy {
    Coefficient<A> a;
    HALOSOLVE_HD void init() { resolve(a); }
    HALOSOLVE_HD void operator()(auto x, auto& y) const { y += a * x; }
};

template <class A>
struct Axpbyz {
    Coefficient<A> a, b;
    HALOSOLVE_HD void init() { resolve(a, b); }
    HALOSOLVE_HD void operator()(auto x, auto y, auto& z) const { z = a * x + b * y; }
};

template <class A>
struct Axpby {
    Coefficient<A> a, b;
    HALOSOLVE_HD void init() { resolve(a, b); }
    HALOSOLVE_HD void operator()(auto x, auto& y) const { y = a * x + b * y; }
};

template <class A>
struct Axpbypczw {
    Coefficient<A> a, b, c;
    HALOSOLVE_HD void init() { resolve(a, b, c); }
    HALOSOLVE_HD void operator()(auto x, auto y, auto z, auto& w) const { w = a * x + b * y + c * z; }
};

template <class A>
struct AxpyBzpcx {
    Coefficient<A> a, b, c;
    HALOSOLVE_HD void init() { resolve(a, b, c); }
    HALOSOLVE_HD void operator()(auto& x, auto& y, auto z) const {
        y += a * x;
        x = b * z + c * x;
    }
};

template <class A>
struct AxpyZpbx {
    Coefficient<A> a, b;
    HALOSOLVE_HD void init() { resolve(a, b); }
    HALOSOLVE_HD void operator()(auto& x, auto& y, auto z) const {
        y += a * x;
        x = z + b * x;
    }
};

template <class A>
struct AxpyBzpx {
    Coefficient<A> a, b;
    HALOSOLVE_HD void init() { resolve(a, b); }
    HALOSOLVE_HD void operator()(auto& x, auto& y, auto z) const {
        y += a * x;
        x += b * z;
    }
};

template <class A>
struct AxpyBxpz {
    Coefficient<A> a, b;
    HALOSOLVE_HD void init() { resolve(a, b); }
    HALOSOLVE_HD void operator()(auto x, auto& y, auto& z) const {
        y += a * x;
        z += b * x;
    }
};

template <class A>
struct AxpbypzYmbw {
    Coefficient<A> a, b;
    HALOSOLVE_HD void init() { resolve(a, b); }
    HALOSOLVE_HD void operator()(auto x, auto& y, auto& z, auto w) const {
        z += a * x + b * y;
        y -= b * w;
    }
};

template <class A>
struct AbxpyAx {
    RealFactor<A> a;
    Coefficient<A> b;
    HALOSOLVE_HD void init() { resolve(a, b); }
    HALOSOLVE_HD void operator()(auto& x, auto& y) const {
        x = a * x;
        y += b * x;
    }
};

template <class A>
struct AxpyXmaz {
    Coefficient<A> a;
    HALOSOLVE_HD void init() { resolve(a); }
    HALOSOLVE_HD void operator()(auto& x, auto& y, auto z) const {
        y += a * x;
        x -= a * z;
    }
};

// AxpyXmaz with a = ω <z, x> / <z, z>, which minimises the new ‖x‖ if ω = 1.
template <class A>
struct AxpyXmazMr {
    RealFactor<A> omega;
    const ThreeDots<A>* dots;  // of z and x
    AxpyXmaz<A> step{};

    HALOSOLVE_HD void init() { step.a.set(dots->xx == 0 ? A{} : omega.read() * static_cast<A>(dots->xy / dots->xx)); }
    HALOSOLVE_HD void operator()(auto& x, auto& y, auto z) const { step(x, y, z); }
};

template <class A>
struct TripleCgUpdate {
    Coefficient<A> a, b;
    HALOSOLVE_HD void init() { resolve(a, b); }
    HALOSOLVE_HD void operator()(auto x, auto& y, auto& z, auto& w) const {
        y += a * w;
        z -= a * x;
        w = z + b * w;
    }
};

template <class A>
struct DoubleCg3Init {
    Coefficient<A> a;
    HALOSOLVE_HD void init() { resolve(a); }
    HALOSOLVE_HD void operator()(auto& x, auto& y, auto z) const {
        y = x;
        x += a * z;
    }
};

template <class A>
struct DoubleCg3Update {
    Coefficient<A> a, b;
    HALOSOLVE_HD void init() { resolve(a, b); }
    HALOSOLVE_HD void operator()(auto& x, auto& y, auto z) const {
        const auto old = x;
        x = b * (x + a * z) + (1 - *b) * y;
        y = old;
    }
};

}  // namespace halosolve::functors
