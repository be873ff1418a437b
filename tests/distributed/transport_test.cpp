// Every transport, in each of the ways that it can work, has to pass the same tests.
#include <chrono>
#include <thread>

#include <halosolve/halo/mpi_carriers.hpp>
#include <halosolve/halo/transport.hpp>
#include <halosolve/solvers/method.hpp>

#include "support/meshes.hpp"

namespace halosolve::test {
namespace {

using enum TransportKind;

struct Way {
    const char* name;
    Communication settings;
};

std::ostream& operator<<(std::ostream& out, const Way& way) { return out << way.name; }

const Way ways[] = {
    {"Ipc", {.transport = ipc}},
    {"IpcInManyRounds", {.transport = ipc, .inbox_bytes = 1}},
    {"IpcWithTheHostWaiting", {.transport = ipc, .patience_seconds = 0}},
    {"IpcWithinPairs", {.transport = ipc, .ipc_ranks = 2}},
    {"Staged", {.transport = staged}},
    {"Mpi", {.transport = mpi}},
    {"WithoutOverlap", {.overlap = false}},
    {"Delayed", {.delay_seconds = 20e-6}},
    {"Watched", {.watchdog_seconds = 600}},
};

bool overridden() { return std::getenv("HALOSOLVE_TRANSPORT") != nullptr; }
bool mpi_takes_our_pointers() { return !stream().on_gpu() || mpi_is_cuda_aware(); }

class Transports : public testing::TestWithParam<Way> {
protected:
    void SetUp() override {
        if (context().ranks() == 1 || overridden()) GTEST_SKIP() << "needs several ranks, and a choice of transport";
        if (GetParam().settings.transport == mpi && !mpi_takes_our_pointers()) GTEST_SKIP() << "needs a CUDA-aware MPI";
        own_.emplace(context_with(GetParam().settings));
    }
    const Context& own() const { return *own_; }

private:
    std::optional<Context> own_;
};
INSTANTIATE_TEST_SUITE_P(All, Transports, testing::ValuesIn(ways), testing::PrintToStringParamName());

// Items between some pairs of ranks, often one way only, whose values say where and when they came from.
class Messages {
public:
    Messages(const Context& on, int seed, Offset longest)
        : rank_(on.rank()), route_(on.communicator(), targets(on, seed, longest)), shipment_(on.stream(), route_) {}

    void start(int time) {
        std::vector<Index> items;
        for (const Neighbor& target : route_.targets()) append(rank_, target.rank, target.count, time, items);
        if (!items.empty()) shipment_.outgoing().upload(items);
        shipment_.start();
    }
    bool finish(int time) {
        std::vector<Index> items;
        for (const Neighbor& source : route_.sources()) append(source.rank, rank_, source.count, time, items);
        return shipment_.finish().to_host() == items;
    }

private:
    static std::vector<Neighbor> targets(const Context& on, int seed, Offset longest) {
        std::mt19937 engine(seed * 100 + on.rank());
        std::vector<Neighbor> chosen;
        for (int rank = 0; rank < on.ranks(); ++rank) {
            if (rank != on.rank() && engine() % 3 != 0)
                chosen.push_back({rank, 1 + static_cast<Offset>(engine() % longest)});
        }
        return chosen;
    }
    static void append(int from, int to, Offset count, int time, std::vector<Index>& items) {
        for (Offset k = 0; k < count; ++k) items.push_back(static_cast<Index>(((k * 8 + from) * 8 + to) * 16 + time));
    }

    int rank_;
    Route route_;
    Shipment<Index> shipment_;
};

TEST_P(Transports, DeliverAnyLengthsAgainAndAgain) {
    int seed = 0;
    for (const Offset longest : {1, 5, 3000, 3000, 3000, 200000}) {
        Messages messages(own(), ++seed, longest);
        for (int time = 0; time < (longest > 3000 ? 3 : 6); ++time) {
            messages.start(time);
            EXPECT_TRUE(messages.finish(time)) << longest << " at " << time;
        }
    }
}

TEST_P(Transports, SeveralMayBeUnderWayWithSumsBetween) {
    Messages first(own(), 1, 2000), second(own(), 2, 2000), third(own(), 3, 10);
    const Vector<double> ones(Partition::from_local_size(own(), 3), std::vector{1.0, 1.0, 1.0});
    Buffer<double> total(own().stream(), 1);
    for (int time = 0; time < 4; ++time) {
        first.start(time);
        second.start(time);
        third.start(time);
        dot(ones, ones, into(View<double>(total)));
        EXPECT_TRUE(second.finish(time));
        EXPECT_TRUE(third.finish(time));
        EXPECT_TRUE(first.finish(time));
        EXPECT_EQ(total.at(0), 3 * own().ranks());
    }
}

// Rank 0 only sends, so nothing but the transport keeps it from running ahead and overwriting what it has sent.
TEST_P(Transports, AQuickSenderWaitsForASlowReceiver) {
    constexpr int times = 8;
    const int last = own().ranks() - 1;
    Shipment<double> shipment(
        own().stream(),
        Route(own().communicator(), own().rank() == 0 ? std::vector<Neighbor>{{last, 1}} : std::vector<Neighbor>{}));
    auto seen = Buffer<double>::zeros(own().stream(), times);
    for (int time = 0; time < times; ++time) {
        if (own().rank() == last) std::this_thread::sleep_for(std::chrono::milliseconds(5));
        fill(shipment.outgoing(), time + 1);
        shipment.start();
        const ConstView<double>& arrived = shipment.finish();
        own().stream().copy(seen.data() + time, arrived.data(), arrived.size() * 8);
    }
    for (int time = 0; time < times; ++time) EXPECT_EQ(seen.at(time), own().rank() == last ? time + 1 : 0);
}

TEST_P(Transports, ProductsHaveTheSameBits) {
    for (const char* name : {"banded", "arrow"}) {
        const Pattern& pattern = pattern_named(name);
        const auto products = [&](const Context& on) {
            using T = Complex<float>;
            const Matrix<T> A = make_matrix(Partition::equal(on, pattern.rows), pattern,
                                            random_values<T>(std::ssize(pattern.positions), 1));
            Vector<T> x = distribute(A.rows(), random_values<T>(pattern.rows, 2)), y(A.rows());
            multiply(A, x, y);
            multiply_adjoint(A, y, x);
            return x.to_host();
        };
        EXPECT_TRUE(products(own()) == products(context())) << name;
    }
}

TEST_P(Transports, EveryMethodAndMultigridSolve) {
    const System<> small = diffusion(9, 8, 30);
    for (const MethodTraits& method : method_traits()) {
        const Report report =
            solve(small, {.method = method.name, .rtol = 1e-5}, {}, Partition::equal(own(), 72)).report;
        EXPECT_TRUE(report.converged()) << method.name << ": " << report.message;
    }
    const System<> large = plate(110);
    const Report report = solve(large, {}, {}, Partition::equal(own(), large.pattern.rows)).report;
    EXPECT_TRUE(report.converged());
    EXPECT_EQ(report.precond, "amg");
    EXPECT_LE(report.iterations, 18);
}

TEST_P(Transports, ALateRankChangesNothing) {
    const System<> system = diffusion(12, 11, 1);
    const Partition rows = Partition::equal(own(), system.pattern.rows);
    Options options{.method = "cg"};
    const std::vector<double> expected = solve(system, options, {}, rows).x;
    options.monitor = [](Offset iteration, double /*residual*/) {
        if (iteration % 5 == context().rank()) std::this_thread::sleep_for(std::chrono::milliseconds(4));
        return true;
    };
    EXPECT_EQ(solve(system, options, {}, rows).x, expected);
}

TEST(Transport, TheReportNamesIt) {
    if (context().ranks() == 1 || overridden()) GTEST_SKIP() << "needs several ranks, and a choice of transport";
    const auto name = [](const Communication& settings) {
        return solve(diffusion(5, 5), {}, {}, Partition::equal(context_with(settings), 25)).report.transport;
    };
    EXPECT_EQ(name({}), stream().on_gpu() ? "ipc" : "mpi");
    EXPECT_EQ(name({.transport = ipc}), "ipc");
    EXPECT_EQ(name({.transport = staged}), "staged");
    EXPECT_THAT(name({.transport = ipc, .ipc_ranks = 2}), testing::StartsWith(context().ranks() > 2 ? "ipc+" : "ipc"));
    if (mpi_takes_our_pointers()) {
        EXPECT_EQ(name({.transport = mpi}), "mpi");
    } else {
        EXPECT_THAT([&] { name({.transport = mpi}); }, fails_with("needs a CUDA-aware MPI"));
    }
    EXPECT_THAT([&] { name({.transport = context().rank() == 0 ? ipc : staged}); },
                fails_with("the ranks differ in transport"));
    EXPECT_THAT([&] { name({.ipc_ranks = 17}); }, fails_with("ipc_ranks is from 1 to 16"));
}

TEST(Transport, TheHostTakesOverFromAKernelThatWaitsTooLong) {
    if (context().ranks() == 1 || overridden()) GTEST_SKIP() << "needs several ranks, and a choice of transport";
    const Context own = context_with({.transport = ipc, .patience_seconds = 1e-4});
    Vector<double> x(Partition::from_local_size(own, 1));
    fill(x, own.rank());
    Buffer<double> total(own.stream(), 1);
    const Offset before = own.communicator().transport().takeovers();
    dot(x, x, into(View<double>(total)));  // loads the kernels
    own.stream().synchronize();
    own.communicator().barrier();
    if (own.rank() == 0) std::this_thread::sleep_for(std::chrono::milliseconds(300));
    dot(x, x, into(View<double>(total)));
    const int n = own.ranks();
    EXPECT_EQ(total.at(0), (n - 1) * n * (2 * n - 1) / 6);
    EXPECT_GT(own.communicator().sum(own.communicator().transport().takeovers() - before), 0);
}

TEST(Transport, WhereOneRankCannotLinkNoneDoes) {
    if (context().ranks() == 1 || overridden()) GTEST_SKIP() << "needs several ranks, and a choice of transport";
    const auto starved = [](TransportKind kind) {
        const Stream own(stream().device());
        if (context().rank() == 1) own.limit_memory(0);
        const Communicator communicator(context().communicator().native());
        return Transport(communicator, own, {.transport = kind, .ipc_ranks = 2}).name();
    };
    EXPECT_THAT([&] { starved(ipc); }, fails_with("the transport ipc was asked for, but out of memory"));
    if (!stream().on_gpu() || !mpi_is_cuda_aware()) {
        EXPECT_EQ(starved(automatic), stream().on_gpu() ? "staged" : "mpi");
    }
}

TEST(Timeline, CountsWhatASolveSendsAndShowsADelay) {
    if (context().ranks() == 1) GTEST_SKIP() << "needs several ranks";
    constexpr double delay = 2e-3;
    const System<> system = diffusion(20, 24, 30);
    const Partition rows = Partition::equal(context_with({.delay_seconds = delay}), system.pattern.rows);
    const Report report = solve(system, {.method = "cg", .timeline = "on"}, {}, rows).report;
    ASSERT_EQ(report.timeline.size(), 2);
    EXPECT_EQ(report.timeline[0].name, "set-up");
    const TimelinePhase& phase = report.timeline[1];
    const Offset neighbors = context().ranks() > 2 ? 2 : 1, products = phase.messages / neighbors;
    EXPECT_EQ(phase.name, "solve");
    EXPECT_GT(products, report.iterations);
    EXPECT_LT(products, report.iterations + 20);
    EXPECT_EQ(phase.bytes, phase.messages * 20 * 8);
    EXPECT_GE(phase.reductions, 2 * report.iterations);
    EXPECT_GE(phase.seconds, 0.9 * delay * static_cast<double>(products));
    EXPECT_GT(phase.wait, 0);
    EXPECT_NEAR(phase.compute + phase.wait + phase.reduction, phase.seconds, 1e-9);
    EXPECT_TRUE(solve(system).report.timeline.empty());
}

}  // namespace
}  // namespace halosolve::test
