#include <halosolve/io/staged_file.hpp>

namespace halosolve::io {

StagedFile::StagedFile(Context context, const std::filesystem::path& target) : context_(std::move(context)) {
    std::string name;
    context_.communicator().agree([&] {
        if (context_.rank() == 0) name = file_.emplace(target).temporary();
    });
    context_.communicator().broadcast(name, 0);
    temporary_ = name;
}

void StagedFile::require_room(Offset bytes) const {
    context_.communicator().agree([&] {
        if (file_) file_->require_room(bytes);
    });
}

void StagedFile::write_in_order(std::span<const std::string> pieces) const {
    Offset bytes = 0;
    for (const std::string& piece : pieces) bytes += std::ssize(piece);
    const Offset at = context_.communicator().sum_below(bytes);
    context_.communicator().agree([&] { write_at(temporary_, at, pieces); });
}

void StagedFile::flush() const {
    context_.communicator().agree([&] { write_at(temporary_, 0, {}); });
}

void StagedFile::commit() {
    context_.communicator().agree([&] {
        if (file_) file_->commit();
    });
}

}  // namespace halosolve::io
