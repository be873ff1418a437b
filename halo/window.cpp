#include <cerrno>
#include <cstring>
#include <random>

#include <sys/socket.h>
#include <sys/un.h>

#include <halosolve/halo/window.hpp>
#include <halosolve/storage/fail.hpp>
#include <halosolve/storage/shared_memory.hpp>

namespace halosolve {
namespace {

// Any process can write to a socket, so a letter counts only with the password that went through MPI.
struct Address {
    sockaddr_un name;
    socklen_t length;
    std::uint64_t password;
};

// A datagram with a password and a file descriptor.
struct Letter {
    std::uint64_t password = 0;
    iovec text{&password, sizeof(password)};
    alignas(cmsghdr) char enclosure[CMSG_SPACE(sizeof(int))]{};
    msghdr header{nullptr, 0, &text, 1, enclosure, sizeof(enclosure), 0};
};

// MPI cannot carry a file descriptor, and a Unix socket can. Its name is abstract, so it leaves no file behind.
class Postbox {
public:
    Postbox() : socket_(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
        std::random_device entropy;
        address_ = {{AF_UNIX, {}}, sizeof(sockaddr_un), std::uint64_t{entropy()} << 32 | entropy()};
        auto* name = reinterpret_cast<sockaddr*>(&address_.name);
        check(bind(socket_.get(), name, sizeof(sa_family_t)));
        check(getsockname(socket_.get(), name, &address_.length));
    }

    const Address& address() const { return address_; }

    void send(Address to, const Descriptor& file) const {
        Letter letter{to.password};
        letter.header.msg_name = &to.name;
        letter.header.msg_namelen = to.length;
        cmsghdr* enclosed = CMSG_FIRSTHDR(&letter.header);
        enclosed->cmsg_len = CMSG_LEN(sizeof(int));
        enclosed->cmsg_level = SOL_SOCKET;
        enclosed->cmsg_type = SCM_RIGHTS;
        const int number = file.get();
        std::memcpy(CMSG_DATA(enclosed), &number, sizeof(int));
        check(sendmsg(socket_.get(), &letter.header, 0));
    }

    Descriptor receive() const {
        Letter letter;
        check(recvmsg(socket_.get(), &letter.header, MSG_CMSG_CLOEXEC));
        int number = -1;
        if (const cmsghdr* enclosed = CMSG_FIRSTHDR(&letter.header))
            std::memcpy(&number, CMSG_DATA(enclosed), sizeof(int));
        Descriptor file(number);
        if (number < 0 || letter.password != address_.password) system_failure("another rank's memory did not arrive");
        return file;
    }

private:
    static void check(ssize_t result) {
        if (result < 0) system_failure("memory cannot be handed to another rank: {}", std::strerror(errno));
    }

    Descriptor socket_;
    Address address_{};
};

}  // namespace

Window::Window(const Communicator& node, const Stream& stream, Offset bytes, Memory memory) : parts_(node.size()) {
    const int rank = node.rank(), ranks = node.size();
    Descriptor mine;
    const Postbox postbox = node.agree([&] {
        if (bytes > 0) {
            mine = make_shared_memory(stream, bytes, memory);
            parts_[rank] = map_shared_memory(stream, mine, bytes, memory);
        }
        return Postbox();
    });
    const std::vector<Address> addresses = node.all_gather(postbox.address());
    const std::vector<Offset> sizes = node.all_gather(bytes);
    // In step, so that a socket holds one letter at a time and no call blocks.
    for (int shift = 1; shift < ranks; ++shift) {
        const int to = (rank + shift) % ranks, from = (rank + ranks - shift) % ranks;
        node.agree([&] {
            if (bytes > 0) postbox.send(addresses[to], mine);
        });
        node.agree([&] {
            if (sizes[from] > 0) parts_[from] = map_shared_memory(stream, postbox.receive(), sizes[from], memory);
        });
    }
}

}  // namespace halosolve
