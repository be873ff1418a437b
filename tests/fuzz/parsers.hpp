// Turns any bytes into input for one of the readers. The fuzzer and the seeded tests share this.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <halosolve/distribution/context.hpp>

namespace halosolve::test {

// Gzips what follows a leading 'z'.
std::filesystem::path write_plain(const std::string& bytes, const std::filesystem::path& directory);

// A numbered file for each piece between form feeds.
std::filesystem::path write_hypre(const std::string& bytes, const std::filesystem::path& directory);

// A sound HDF5 file, from a line for each item. Groups are made as needed, and a line that makes no sense is skipped.
//   text PATH NAME WORDS...         a string attribute of variable length
//   counts PATH NAME NUMBERS...     an attribute of integers
//   data PATH TYPE SHAPE NUMBERS... TYPE is i4, u4, i8, u1, f4, f8 or c16, and SHAPE such as 2x3. gzip is data in
//   chunks heap AT BITS                    damages the heap that holds the strings
std::filesystem::path write_hdf5(const std::string& script, const std::filesystem::path& directory);

// PETSc's big-endian numbers of `width` bytes. Those with a decimal point are reals of `real_width` bytes.
std::string petsc_bytes(const std::string& numbers, int width = 4, int real_width = 8);

struct Parser {
    std::string name;
    std::filesystem::path (*write)(const std::string& bytes, const std::filesystem::path& directory);
    std::vector<std::string> seeds;  // all sound
};

std::vector<Parser> parsers();

// Reads each object, and returns false if any is refused. Whatever else goes wrong is thrown: an error that is not bad
// input on every rank, or entries that assembly does not accept. Collective.
bool read_everything(const Context& context, const std::filesystem::path& file);

}  // namespace halosolve::test
