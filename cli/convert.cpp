#include <algorithm>
#include <memory>

#include <fmt/ranges.h>

#include <halosolve/io/write.hpp>

#include "command.hpp"
#include "source.hpp"

namespace halosolve::cli {
namespace {

struct ConvertFlags {
    SourceFlags source;
    std::string output;
};

void add_files(const std::vector<std::filesystem::path>& files, const std::string& content, Outcome& outcome) {
    const std::vector<std::string> names(files.begin(), files.end());
    outcome.record.add({{"files", names}});
    outcome.text += line("wrote", fmt::format("{} to {}", content, fmt::join(names, ", ")));
}

template <class T>
Outcome convert_vector(const Context& context, const FileObject& object, const std::string& output) {
    write_vector(output, read_vector<T>(equal_rows(context, object), object));
    Outcome outcome;
    outcome.record.add({{"vector", object.label()}, {"rows", object.rows}, {"complex", object.complex}});
    outcome.text = fmt::format("{}: {}, {}\n", printable(object.label()), counted(object.rows, "row"),
                               object.complex ? "complex" : "real");
    add_files({output}, "the vector", outcome);
    return outcome;
}

template <class T>
Outcome convert_system(const Context& context, const Source& source, const std::string& output) {
    System<T> system = source.load<T>();
    const auto files = system_files(output, system.b.has_value(), system.x0.has_value());
    for (const auto& file : std::span(files).subspan(1)) check_output(context, file, source.files());
    const Matrix<T> A = source.assemble(std::move(system.entries), Format::csr);
    write_system(output, A, system.b ? &*system.b : nullptr, system.x0 ? &*system.x0 : nullptr);
    Outcome outcome;
    outcome.text = source.describe(A, outcome.record);
    add_files(files, fmt::format("A{}{}", system.b ? ", b" : "", system.x0 ? ", x0" : ""), outcome);
    return outcome;
}

Outcome convert(const Context& context, const ConvertFlags& flags) {
    const std::vector<std::string> endings = output_endings();
    if (std::none_of(endings.begin(), endings.end(), [&](const auto& end) { return flags.output.ends_with(end); })) {
        throw Error(Cause::input,
                    fmt::format("{}: the ending chooses the format, and must be one of {}", flags.output,
                                fmt::join(endings, ", ")),
                    true);
    }
    const Source source(context, flags.source);
    check_output(context, flags.output, source.files());
    const std::optional<FileObject>& object = source.object();
    const bool lone_vector = object && object->kind == ObjectKind::vector && !source.has_vectors();
    return source.with_scalar([&]<class T>(T) {
        return lone_vector ? convert_vector<T>(context, *object, flags.output)
                           : convert_system<T>(context, source, flags.output);
    });
}

}  // namespace

Command convert_command() {
    const auto flags = std::make_shared<ConvertFlags>();
    flags->source.with_vectors = true;
    const auto run = [flags](const Context& context) { return convert(context, *flags); };
    Command command{"convert", "Rewrite a matrix with any b and x0 beside it, or a vector", {}, run};
    add_source_flags(command.flags, flags->source, "IN");
    command.flags.push_back(
        text_flag("OUT", "FILE",
                  "NAME.h5 for binsparse; NAME.mtx or NAME.mtx.gz for Matrix Market, with NAME_b and NAME_x0 beside it",
                  flags->output));
    return command;
}

}  // namespace halosolve::cli
