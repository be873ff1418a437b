// Parses the command line, runs a command on every rank, and prints its outcome or error once.
#include <csignal>
#include <iostream>
#include <sstream>

#include <CLI/CLI.hpp>

#include "command.hpp"

namespace halosolve::cli {
namespace {

std::vector<Command> all_commands(const std::vector<std::string>& words) {
    return {
        solve_command(words), info_command(), convert_command(), bench_command(), tune_command(),
    };
}

void add_flag(CLI::App& app, const Flag& flag) {
    if (flag.value.empty()) {
        app.add_flag_callback(
            flag.name, [set = flag.set] { set(""); }, flag.help);
        return;
    }
    CLI::Option* option = app.add_option_function<std::string>(flag.name, flag.set, flag.help)->type_name(flag.value);
    option->required(!flag.name.starts_with('-'));
}

ExitStatus print(const Communicator& world, const std::string& text, ExitStatus status) {
    world.agree([&] {
        if (world.rank() != 0 || std::cout << text << std::flush) return;
        throw Error(Cause::system, "standard output cannot be written");
    });
    return status;
}

ExitStatus run(const Communicator& world, int argc, char** argv) {
    DeviceChoice device = DeviceChoice::automatic;
    bool json = false;
    const Flag device_flag = choice_flag<DeviceChoice>(
        "--device", "Where to work; auto takes GPUs if there are any, and mixed lets ranks without one use the CPU",
        {{"auto", DeviceChoice::automatic},
         {"cpu", DeviceChoice::cpu},
         {"gpu", DeviceChoice::gpu},
         {"mixed", DeviceChoice::mixed}},
        device);
    Communication settings;
    const Flag transport_flag =
        word_flag("--transport", "How halos travel between ranks", {transport_names.begin(), transport_names.end()},
                  [&](std::size_t k) { settings.transport = static_cast<TransportKind>(k); });
    const Flag watchdog_flag =
        positive_flag("--watchdog", "SECONDS", "End the job, naming the late ranks, after waiting so long for them",
                      settings.watchdog_seconds);

    CLI::App app("Solves sparse linear systems on GPUs or CPUs. Run it directly, or under mpirun.", "halosolve");
    app.set_version_flag("--version", "halosolve " HALOSOLVE_VERSION);
    app.footer("Exit status: 0 converged or done, 1 not converged, 2 bad input or usage, 3 anything else.");
    app.require_subcommand(0, 1);
    const std::vector<Command> commands = all_commands({argv, argv + argc});
    std::string names;
    for (const Command& command : commands) {
        CLI::App& parser = *app.add_subcommand(command.name, command.help);
        for (const Flag& flag : command.flags) add_flag(parser, flag);
        for (const Flag& flag : {device_flag, transport_flag, watchdog_flag}) add_flag(parser, flag);
        parser.add_flag("--json", json, "Print one JSON object in place of text");
        names += (names.empty() ? "" : ", ") + command.name;
    }

    const std::string help = world.agree([&] {
        std::ostringstream text;
        try {
            app.parse(argc, argv);
        } catch (const CLI::Success& request) {
            app.exit(request, text, text);
        } catch (const CLI::ParseError& error) {
            const std::vector<CLI::App*> given = app.get_subcommands();
            if (given.empty()) return std::string();
            throw Error(Cause::input, error.what() + ("; see halosolve " + given[0]->get_name() + " --help"));
        }
        return text.str();
    });
    if (!help.empty()) return print(world, help, done);

    for (const Command& command : commands) {
        if (!app.got_subcommand(command.name)) continue;
        const Outcome outcome = command.run(Context(world.native(), device, settings));
        return print(world, json ? outcome.record.json() + "\n" : outcome.text, outcome.status);
    }
    const std::string problem = argc > 1 ? "'" + std::string(argv[1]) + "' is not a command" : "no command was given";
    throw Error(Cause::input, problem + "; the commands are " + names + ", and --help describes them", true);
}

int report(const Communicator& world, const Error& error) {
    const int status = error.cause() == Cause::input ? bad_usage_or_input : other_failure;
    if (!error.collective() && world.size() > 1) {
        // The other ranks know nothing of it, and may be waiting for this one.
        std::cerr << "halosolve: rank " + std::to_string(world.rank()) + ": " + printable(error.what()) + "\n";
        world.abort(status);
    }
    if (world.rank() == 0) std::cerr << "halosolve: " + printable(error.what()) + "\n";
    return status;
}

}  // namespace
}  // namespace halosolve::cli

int main(int argc, char** argv) {
    using namespace halosolve;
    // A file that outgrows the process's limit is then an error, and gets cleaned up.
    std::signal(SIGXFSZ, SIG_IGN);
    const Communicator world;
    try {
        return cli::run(world, argc, argv);
    } catch (const Error& error) {
        return cli::report(world, error);
    } catch (const std::bad_alloc&) {
        return cli::report(world, Error(Cause::system, "out of host memory"));
    } catch (const std::exception& error) {
        return cli::report(world, Error(Cause::system, error.what()));
    }
}
