#pragma once
#include <cstdlib>
inline double knob(const char* name, double otherwise) { const char* text = std::getenv(name); return text ? std::atof(text) : otherwise; }
