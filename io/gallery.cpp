#include <bit>
#include <charconv>
#include <numeric>

#include <fmt/ranges.h>

#include <halosolve/io/gallery.hpp>
#include <halosolve/io/gallery/cloud.hpp>
#include <halosolve/io/gallery/elasticity.hpp>
#include <halosolve/io/gallery/stencils.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

using namespace gallery;

constexpr int largest_n = 1 << 19;  // keeps the hash's keys within 64 bits

// Measures the rows, then writes each in its final place.
template <class Problem>
void fill_rows(int n, const Partition& rows, HostRows<double>& entries) {
    const int threads = rows.context().host().device().units;
    const GlobalIndex first = rows.first();
    const Index count = rows.local_size();
    const auto for_each_row = [&](auto visit) {
#pragma omp parallel num_threads(threads)
        {
            Problem problem(n);
#pragma omp for schedule(static)
            for (Index i = 0; i < count; ++i) visit(problem, i);
        }
    };

    std::vector<Offset>& offsets = entries.offsets;
    offsets.resize(count + 1);
    for_each_row([&](Problem& problem, Index i) { offsets[i + 1] = problem.length(first + i); });
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    entries.columns.resize(offsets.back());
    entries.values.resize(offsets.back());
    for_each_row([&](Problem& problem, Index i) {
        problem.write(first + i, {entries.columns.data() + offsets[i], entries.values.data() + offsets[i]});
    });
}

struct Recipe {
    std::string_view name;
    void (*fill)(int n, const Partition& rows, HostRows<double>& entries);
    int block_size = 1;
    int smallest_n = 1;
    bool power_of_two = false;
};

constexpr Recipe recipes[] = {
    {"poisson7", fill_rows<SevenPoint<Uniform>>},
    {"poisson27", fill_rows<Poisson27>},
    {"diffusion", fill_rows<SevenPoint<Porous>>},
    {"stretched", fill_rows<SevenPoint<BoundaryLayer>>},
    {"convection", fill_rows<SevenPoint<Vortex>>},
    {.name = "cloud", .fill = fill_rows<Cloud>, .power_of_two = true},
    {.name = "elasticity", .fill = fill_rows<Elasticity>, .block_size = Elasticity::block_size, .smallest_n = 2}};

const Recipe& find_recipe(std::string_view name) {
    std::vector<std::string_view> names;
    for (const Recipe& recipe : recipes) {
        if (recipe.name == name.substr(0, name.find(':'))) return recipe;
        names.push_back(recipe.name);
    }
    bad_input("gallery:{}: there is no such problem; the gallery has {}", name,
              fmt::format("{}", fmt::join(names, ", ")));
}

int parse_size(const Recipe& recipe, std::string_view name, int ranks) {
    const std::string_view digits = name.substr(lesser(recipe.name.size() + 1, name.size()));
    int n = 0;
    const char* end = digits.data() + digits.size();
    if (std::from_chars(digits.data(), end, n).ptr != end || n < recipe.smallest_n || n > largest_n ||
        (recipe.power_of_two && !std::has_single_bit(static_cast<unsigned>(n)))) {
        bad_input("gallery:{}: the size must be a {} from {} to {}, as in gallery:{}:64", name,
                  recipe.power_of_two ? "power of two" : "whole number", recipe.smallest_n, largest_n, recipe.name);
    }
    if (ceil_div(Grid{n}.size(), ranks) * recipe.block_size > max_local_size) {
        bad_input("gallery:{}: its {} rows need more ranks, since one holds at most {}", name,
                  Grid{n}.size() * recipe.block_size, max_local_size);
    }
    return n;
}

}  // namespace

GalleryProblem gallery_problem(const Context& context, std::string_view name) {
    const Communicator& communicator = context.communicator();
    const Recipe& recipe = *communicator.agree([&] { return &find_recipe(name); });
    const Grid grid{communicator.agree([&] { return parse_size(recipe, name, context.ranks()); })};
    const Partition nodes = Partition::equal(context, grid.size());
    const Partition rows = Partition::from_local_size(context, GlobalIndex{nodes.local_size()} * recipe.block_size);

    return communicator.agree([&] {
        GalleryProblem problem{rows, {}, std::vector<double>(rows.local_size()), recipe.block_size, {}};
        recipe.fill(grid.n, rows, problem.entries);
        GlobalIndex row = rows.first();
        for (double& value : problem.b) value = hashed_uniform(row++, right_hand_side);
        if (recipe.block_size > 1) {
            for (GlobalIndex node = nodes.first(); node < nodes.last(); ++node) {
                for (const int coordinate : grid.point(node)) problem.coordinates.push_back(coordinate);
            }
        }
        return problem;
    });
}

std::vector<Vector<double>> coordinates_of(const GalleryProblem& problem) {
    if (problem.block_size == 1) return {};
    const Context& context = problem.rows.context();
    const Partition nodes = Partition::from_local_size(context, problem.rows.local_size() / problem.block_size);
    return context.communicator().agree([&] {
        std::vector<Vector<double>> axes;
        std::vector<double> along(nodes.local_size());
        for (std::size_t axis = 0; axis < 3; ++axis) {
            for (std::size_t node = 0; node < along.size(); ++node) along[node] = problem.coordinates[3 * node + axis];
            axes.emplace_back(nodes, along);
        }
        return axes;
    });
}

}  // namespace halosolve
