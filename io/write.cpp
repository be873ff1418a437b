#include <list>

#include <nlohmann/json.hpp>

#include <halosolve/distribution/redistribution.hpp>
#include <halosolve/io/format.hpp>
#include <halosolve/io/staged_file.hpp>
#include <halosolve/io/write.hpp>

namespace halosolve {
namespace {

namespace fs = std::filesystem;

struct OutputFormat {
    std::string_view ending;
    void (*write)(const io::StagedFile& file, std::span<const io::Outgoing> objects);
    bool one_object_a_file;
};

// The first is the default.
constexpr OutputFormat output_formats[] = {
    {".h5", io::write_binsparse, false},
    {".hdf5", io::write_binsparse, false},
    {".mtx", io::write_matrix_market, true},
    {".mtx.gz", io::write_matrix_market_gzip, true},
};

const OutputFormat& format_of(const fs::path& file) {
    for (const OutputFormat& format : output_formats) {
        if (file.string().ends_with(format.ending)) return format;
    }
    return output_formats[0];
}

// No file takes its name until all are complete.
void write_files(const std::vector<fs::path>& files, std::span<const io::Outgoing> objects) {
    const OutputFormat& format = format_of(files[0]);
    std::list<io::StagedFile> staged;
    for (const fs::path& file : files) {
        const auto share = format.one_object_a_file ? objects.subspan(staged.size(), 1) : objects;
        about(file, [&] { format.write(staged.emplace_back(objects[0].rows.context(), file), share); });
        about(file, [&] { staged.back().flush(); });
    }
    auto name = files.begin();
    for (io::StagedFile& file : staged) about(*name++, [&] { file.commit(); });
}

template <class T>
std::span<const double> as_parts(const std::vector<T>& values) {
    return {reinterpret_cast<const double*>(values.data()), values.size() * io::parts_per_value(is_complex<T>)};
}

// `host` keeps the values.
template <class T>
io::Outgoing outgoing_vector(const char* name, const Vector<T>& x, std::vector<T>& host) {
    host = in_order_on_host(x);
    return {name, x.partition().runs(), std::nullopt, is_complex<T>, {}, {}, as_parts(host), {}};
}

}  // namespace

template <class T>
void write_system(const fs::path& file, const Matrix<T>& A, const As<Vector<T>>* b, const As<Vector<T>>* x0) {
    if ((b && b->partition().size() != A.rows().size()) || (x0 && x0->partition().size() != A.columns().size())) {
        bad_input_everywhere("{}: b or x0 does not have the matrix's size", file.string());
    }
    const HostRows<T> rows = in_order_on_host(A);
    std::vector<io::Outgoing> objects{{"",
                                       A.rows().runs(),
                                       A.columns().size(),
                                       is_complex<T>,
                                       rows.offsets,
                                       rows.columns,
                                       as_parts(rows.values),
                                       {}}};
    std::vector<T> host_b, host_x0;
    if (b) objects.push_back(outgoing_vector("b", *b, host_b));
    if (x0) objects.push_back(outgoing_vector("x", *x0, host_x0));
    write_files(system_files(file, b != nullptr, x0 != nullptr), objects);
}

template <class T>
void write_vector(const fs::path& file, const Vector<T>& x, const std::string& report) {
    std::vector<T> host;
    io::Outgoing object = outgoing_vector("", x, host);
    // HDF5 needs the same metadata from every rank.
    object.report = report;
    x.partition().context().communicator().broadcast(object.report, 0);
    if (!object.report.empty()) {
        const auto parsed = nlohmann::ordered_json::parse(object.report, nullptr, /*allow_exceptions=*/false);
        if (parsed.is_discarded()) bad_input_everywhere("{}: the report is not JSON", file.string());
        object.report = parsed.dump(-1, ' ', /*ensure_ascii=*/true);
    }
    write_files({file}, {&object, 1});
}

void write_text(const Context& context, const fs::path& file, const std::string& text) {
    about(file, [&] {
        io::StagedFile staged(context, file);
        staged.write_in_order([&](const auto& append) {
            if (context.rank() == 0) append(text);
        });
        staged.flush();
        staged.commit();
    });
}

std::vector<fs::path> system_files(const fs::path& file, bool with_b, bool with_x0) {
    std::vector<fs::path> files{file};
    const OutputFormat& format = format_of(file);
    if (!format.one_object_a_file) return files;
    const std::size_t stem = file.string().size() - format.ending.size();
    if (with_b) files.emplace_back(file.string().insert(stem, "_b"));
    if (with_x0) files.emplace_back(file.string().insert(stem, "_x0"));
    return files;
}

std::vector<std::string> output_endings() {
    std::vector<std::string> endings;
    for (const OutputFormat& format : output_formats) endings.emplace_back(format.ending);
    return endings;
}

void check_output(const Context& context, const fs::path& file, const std::vector<fs::path>& inputs) {
    about(file, [&] {
        context.communicator().agree([&] {
            for (const fs::path& input : inputs) {
                std::error_code missing;
                if (fs::equivalent(file, input, missing)) {
                    bad_input("is the input {}, which is never replaced", input.string());
                }
            }
        });
        const io::StagedFile trial(context, file);
    });
}

#define INSTANTIATE(T)                                                                                    \
    template void write_system<T>(const fs::path&, const Matrix<T>&, const Vector<T>*, const Vector<T>*); \
    template void write_vector<T>(const fs::path&, const Vector<T>&, const std::string&);
HALOSOLVE_FOR_DOUBLES(INSTANTIATE)

}  // namespace halosolve
