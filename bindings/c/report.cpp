// What a solver says about a solve, and about its options.
#include <halosolve/solvers/report_json.hpp>

#include "solver.hpp"

using namespace halosolve;
using namespace halosolve::c;

int halosolve_solver_report(halosolve_solver* solver, const char** json) {
    return guarded([&] {
        if (!required(solver, "the solver").report) bad_input("there is no report before the first solve");
        solver->json = to_json(*solver->report);
        required(json, "the place for the text") = solver->json.c_str();
    });
}

const char* halosolve_status_name(int status) {
    return status >= 0 && status <= HALOSOLVE_STATUS_NON_FINITE_GUESS ? to_string(static_cast<Status>(status))
                                                                      : nullptr;
}

const halosolve_option* halosolve_option_at(int index) {
    struct Table {
        std::vector<std::string> defaults;
        std::vector<halosolve_option> rows;

        Table() {
            defaults.reserve(option_table().size());
            for (const OptionInfo& option : option_table()) {
                rows.push_back({option.name.c_str(), option.help.c_str(), option.accepts.c_str(),
                                defaults.emplace_back(option.get(Options{})).c_str()});
            }
        }
    };
    const halosolve_option* found = nullptr;
    guarded([&] {
        static const Table table;
        if (index >= 0 && index < std::ssize(table.rows)) found = &table.rows[index];
    });
    return found;
}
