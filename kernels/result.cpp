#include <algorithm>
#include <vector>

#include <halosolve/kernels/result.hpp>
#include <halosolve/storage/buffer.hpp>

namespace halosolve {
namespace {

// A block that comes back while its kernel is still queued can be lent again at once: only kernels write to it, in
// the stream's order.
class MailboxPool {
public:
    explicit MailboxPool(const Stream& stream) : owner_(stream.device()) {}

    std::shared_ptr<void> lend(std::size_t bytes) {
        constexpr Offset granule = 256, per_slab = 64;
        const Offset size = round_up(std::max<Offset>(static_cast<Offset>(bytes), 1), granule);
        const auto is_free = [&](const Block& block) { return block.size == size && block.data.use_count() == 1; };
        if (const auto found = std::ranges::find_if(blocks_, is_free); found != blocks_.end()) return found->data;

        const Offset count = ceil_div(granule * per_slab, size);
        std::byte* slab = slabs_.emplace_back(owner_, size * count, Memory::staging).data();
        for (Offset i = 0; i < count; ++i) blocks_.push_back({size, {slab + i * size, [](void* /*data*/) {}}});
        return blocks_.back().data;
    }

private:
    struct Block {
        Offset size;
        std::shared_ptr<void> data;  // counts its borrowers
    };

    Stream owner_;  // of the memory, since an attachment cannot keep the stream that it is attached to
    std::vector<Buffer<std::byte>> slabs_;
    std::vector<Block> blocks_;
};

}  // namespace

Mailbox::Mailbox(const Stream& stream, std::size_t bytes)
    : stream_(stream), block_(stream.attachment<MailboxPool>().lend(bytes)) {}

}  // namespace halosolve
