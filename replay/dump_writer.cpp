#include <list>
#include <numeric>

#include <nlohmann/json.hpp>

#include <halosolve/distribution/block_size.hpp>
#include <halosolve/distribution/redistribution.hpp>
#include <halosolve/io/format.hpp>
#include <halosolve/io/staged_file.hpp>
#include <halosolve/replay/dump.hpp>
#include <halosolve/solvers/recorder.hpp>
#include <halosolve/solvers/report_json.hpp>

namespace halosolve {
namespace {

using Json = nlohmann::json;

std::vector<GlobalIndex> counts_of(const Partition& partition) {
    std::vector<GlobalIndex> counts(partition.context().ranks());
    for (int rank = 0; rank < std::ssize(counts); ++rank)
        counts[rank] = partition.first(rank + 1) - partition.first(rank);
    return counts;
}

// The rows that a replay must keep on one rank.
template <class T>
GlobalIndex node_size(const FailedSolve<T>& solve) {
    const GlobalIndex rows = solve.A.rows().size();
    if (rows == 0 || rows != solve.A.columns().size()) return 1;
    const auto& coordinates = solve.extras.coordinates;
    const GlobalIndex nodes = coordinates.empty() ? 0 : coordinates[0].partition().size();
    if (nodes > 0 && rows % nodes == 0) return rows / nodes;
    return std::gcd(rows, solve.options.block_size > 0 ? solve.options.block_size : find_block_size(solve.A));
}

template <class T>
std::string describe(const FailedSolve<T>& solve) {
    Json options, report = Json::parse(to_json(solve.report));
    for (const OptionInfo& option : option_table()) options[option.name] = option.get(solve.options);
    report.erase("history");  // too long for metadata
    report["dump"] = {{"options", options},
                      {"row_counts", counts_of(solve.A.rows())},
                      {"column_counts", counts_of(solve.A.columns())},
                      {"node_size", node_size(solve)},
                      {"single_precision", sizeof(Real<T>) == sizeof(float)}};
    std::string text = report.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
    solve.A.context().communicator().broadcast(text, 0);  // HDF5 needs the same metadata from every rank
    return text;
}

// The objects of the file, and their values in double.
class Contents {
public:
    template <class T>
    io::Outgoing& add(const std::string& name, const Partition& rows, const std::vector<T>& values) {
        const auto* first = reinterpret_cast<const Real<T>*>(values.data());
        const auto& parts = parts_.emplace_back(first, first + values.size() * io::parts_per_value(is_complex<T>));
        return objects.emplace_back(io::Outgoing{name, rows, std::nullopt, is_complex<T>, {}, {}, parts, {}});
    }
    template <class T>
    void add(const std::string& name, const Vector<T>& vector) {
        const std::vector<T> values = in_order_on_host(vector);
        vector.partition().context().communicator().agree([&] { add(name, vector.partition().runs(), values); });
    }

    std::vector<io::Outgoing> objects;

private:
    std::list<std::vector<double>> parts_;
};

}  // namespace

template <class T>
void write_dump(const std::filesystem::path& file, const FailedSolve<T>& solve) {
    const Context& context = solve.A.context();
    const std::string description = describe(solve);
    HostRows<T> rows = in_order_on_host(solve.A);
    Contents contents;
    context.communicator().agree([&] {
        io::Outgoing& A = contents.add("", solve.A.rows().runs(), std::exchange(rows.values, {}));
        A.columns = solve.A.columns().size();
        A.offsets = rows.offsets;
        A.indices = rows.columns;
        A.report = description;
    });
    contents.add("b", solve.b);
    contents.add("x", solve.x0);
    KeptExtras<T>::for_each_kind(solve.extras, solve.extras, [&](const char* kind, const auto& vectors, const auto&) {
        for (std::size_t k = 0; k < vectors.size(); ++k) contents.add(dumped_vector_name(kind, k), vectors[k]);
    });
    about(file, [&] {
        io::StagedFile staged(context, file);
        io::write_binsparse(staged, contents.objects);
        staged.flush();
        staged.commit();
    });
}

#define INSTANTIATE(T) template void write_dump<T>(const std::filesystem::path&, const FailedSolve<T>&);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
