// Reads the tab-separated indexes of the outside test data.
#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace halosolve::test {

using TableRow = std::map<std::string, std::string>;  // by the names in the first line

inline std::vector<TableRow> read_table(const std::filesystem::path& path) {
    std::ifstream file(path);
    std::string heading;
    std::getline(file, heading);
    std::vector<TableRow> rows;
    for (std::string line; std::getline(file, line);) {
        std::istringstream names(heading), cells(line);
        TableRow& row = rows.emplace_back();
        for (std::string name; std::getline(names, name, '\t');) std::getline(cells, row[name], '\t');
    }
    return rows;
}

}  // namespace halosolve::test
