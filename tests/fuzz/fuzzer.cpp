// libFuzzer's entry points; see scripts/fuzz. HALOSOLVE_FUZZ names the parser, and TMPDIR must be its own.
#include <cstdlib>
#include <fstream>

#include "parsers.hpp"

namespace {

using namespace halosolve;

const test::Parser& chosen_parser() {
    static const std::vector<test::Parser> all = test::parsers();
    const char* name = std::getenv("HALOSOLVE_FUZZ");
    for (const test::Parser& parser : all) {
        if (name && parser.name == name) return parser;
    }
    throw Error(Cause::input, "HALOSOLVE_FUZZ names no parser");
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
    std::filesystem::create_directory("corpus");
    int count = 0;
    for (const std::string& seed : chosen_parser().seeds)
        std::ofstream("corpus/seed-" + std::to_string(++count)) << seed;
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const Context context(DeviceChoice::cpu);
    test::read_everything(context, chosen_parser().write({data, data + size}, std::filesystem::temp_directory_path()));
    return 0;
}
