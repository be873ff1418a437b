// Placement, and what must stay flat: over many rebuilds, and over many ranks.
#include <chrono>
#include <thread>

#include <malloc.h>

#include <halosolve/distribution/placement.hpp>

#include "support/meshes.hpp"

namespace halosolve::test {
namespace {

std::vector<int> places(const std::vector<Sight>& node) {
    std::vector<int> chosen(node.size());
    for (int rank = 0; rank < std::ssize(node); ++rank) chosen[rank] = choose_gpu(node, rank);
    return chosen;
}

TEST(Placement, RanksDivideTheGpusThatTheySee) {
    using testing::ElementsAre;
    EXPECT_THAT(places(std::vector(3, Sight{4, 7})), ElementsAre(0, 1, 2));
    EXPECT_THAT(places(std::vector(6, Sight{2, 7})), ElementsAre(0, 0, 0, 1, 1, 1));
    EXPECT_THAT(places(std::vector(5, Sight{4, 7})), ElementsAre(0, 0, 1, 2, 3));
    // A scheduler gives each rank one, or each socket's ranks two.
    EXPECT_THAT(places({{1, 7}, {1, 8}, {1, 9}}), ElementsAre(0, 0, 0));
    EXPECT_THAT(places({{2, 7}, {2, 8}, {2, 7}, {2, 8}}), ElementsAre(0, 0, 1, 1));
    // A communicator with the last two of a node's four processes.
    EXPECT_EQ(choose_gpu(std::vector(2, Sight{4, 7}), 1, {3, 4}), 3);
    EXPECT_EQ(choose_gpu(std::vector(1, Sight{4, 7}), 0, {6, 0}), 2);
}

TEST(Placement, RanksWithOneUuidAreOneGroup) {
    const Context plain(context().communicator().native(), device_choice());
    const std::vector<Uuid> all = plain.communicator().all_gather(plain.stream().device().uuid);
    const auto sharers = plain.stream().on_gpu() ? std::ranges::count(all, all[plain.rank()]) : 1;
    EXPECT_EQ(plain.merging() ? plain.merging()->group.size() : 1, sharers);
}

struct Holdings {
    Offset host_bytes, device_bytes, files, next_handles;

    // MPI reuses the numbers of handles that have been freed.
    explicit Holdings(const Context& on) : device_bytes(on.stream().memory_use().bytes) {
        const struct mallinfo2 heap = mallinfo2();
        host_bytes = static_cast<Offset>(heap.uordblks + heap.hblkhd);
        files = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
        MPI_Comm comm = MPI_COMM_NULL;
        MPI_Datatype type = MPI_DATATYPE_NULL;
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Comm_dup(MPI_COMM_SELF, &comm);
        MPI_Type_contiguous(3, MPI_BYTE, &type);
        MPI_Recv_init(nullptr, 0, MPI_BYTE, 0, 0, comm, &request);
        next_handles =
            (MPI_Comm_c2f(comm) & 0xFFFF) + (MPI_Type_c2f(type) & 0xFFFF) + (MPI_Request_c2f(request) & 0xFFFF);
        MPI_Request_free(&request);
        MPI_Type_free(&type);
        MPI_Comm_free(&comm);
    }
};

// Every rebuild has another pattern and other neighbours, and every 50th a new context.
TEST(Ranks, AThousandRebuildsWithRandomDelaysHoldNothingBack) {
    std::mt19937 same(1), own(context().rank());
    std::optional<Holdings> early;
    for (int rebuild = 0; rebuild < 1000; ++rebuild) {
        const GlobalIndex size = 8 + static_cast<GlobalIndex>(same() % 30);
        Mesh mesh(size);
        for (GlobalIndex i = 0; i < size; ++i) {
            mesh.ground(i, 100);
            if (i > 0 && same() % 8 == 0) mesh.connect(i, static_cast<GlobalIndex>(same() % i), 1);
        }
        const System<> system = std::move(mesh).system();
        const Context on = rebuild % 50 == 0
                               ? context_with({.transport = TransportKind::ipc, .group = context().rank() / 2})
                               : context();
        if (own() % 8 == 0) std::this_thread::sleep_for(std::chrono::microseconds(own() % 500));
        const Options options{.method = "cg", .precond = rebuild % 10 == 0 ? "amg" : "jacobi", .rtol = 1e-3};
        EXPECT_TRUE(solve(system, options, {}, Partition::equal(on, size)).report.converged());
        if (rebuild == 299) early.emplace(context());
    }
    const Holdings late(context());
    EXPECT_EQ(late.device_bytes, early->device_bytes);
    EXPECT_EQ(late.files, early->files);
    EXPECT_LT(late.host_bytes - early->host_bytes, 2'000'000);
    EXPECT_LT(std::abs(late.next_handles - early->next_handles), 100);
}

TEST(Ranks, SolversOnSplitCommunicatorsWorkSideBySide) {
    const Communicator half = context().communicator().split(context().rank() % 2);
    const Context ours(half.native(), device_choice());
    const System<> mine = diffusion(15 + context().rank() % 2, 14), everyones = convection();
    const Matrix<double> A = make_matrix(Partition::equal(ours, mine.pattern.rows), mine.pattern, mine.values);
    Solver solver(A, {.precond = "amg"});
    for (int step = 0; step < 3; ++step) {
        Vector<double> x(A.rows());
        EXPECT_TRUE(solver.solve(distribute(A.rows(), mine.b), x).converged());
        EXPECT_LE(residuals(mine, collect(x)).first, 1e-8);
        EXPECT_TRUE(solve(everyones).report.converged());
    }
}

TEST(Ranks, OneRanksErrorNamesItAndReadsTheSameOnAll) {
    if (context().ranks() == 1) GTEST_SKIP() << "needs several ranks";
    const Partition rows = Partition::from_local_size(context(), 1);
    for (int culprit = 0; culprit < context().ranks(); ++culprit) {
        const HostRows<double> mine{{0, 1}, {context().rank() == culprit ? -7 : rows.first()}, {1}};
        std::string message;
        try {
            const Matrix<double> A(rows, mine);
        } catch (const Error& error) {
            message = error.what();
        }
        EXPECT_THAT(message, testing::HasSubstr("row " + std::to_string(culprit) + " has an entry in column -7"));
        EXPECT_THAT(message, testing::HasSubstr("rank " + std::to_string(culprit)));
        std::string culprits = message;
        context().communicator().broadcast(culprits, culprit);
        EXPECT_EQ(message, culprits);
    }
}

TEST(ManyRanks, AssemblyAndSetUpCostARankNoMoreWithMoreRanks) {
    if (context().ranks() < 32) GTEST_SKIP() << "needs 32 ranks";
    const auto cost = [](int ranks) {
        const Context on(context().communicator().split(context().rank() / ranks).native(), device_choice());
        const Partition rows = Partition::from_local_size(on, 1024);
        const System<> strip = diffusion(32, 32 * ranks);
        const Matrix<double> A = make_matrix(rows, strip.pattern, strip.values);
        Vector<double> x(rows);
        const Report report = Solver(A, {.precond = "jacobi", .timeline = "on"}).solve(Vector<double>(rows), x);
        const auto messages = static_cast<double>(on.communicator().traffic().messages + report.timeline[0].messages);
        return std::pair(on.communicator().max(static_cast<double>(on.stream().memory_use().peak_bytes)),
                         on.communicator().max(messages));
    };
    const auto [bytes, messages] = cost(4);
    const auto [many_bytes, many_messages] = cost(32);
    EXPECT_LE(many_bytes, bytes);
    EXPECT_LE(many_messages, messages);
}

}  // namespace
}  // namespace halosolve::test
