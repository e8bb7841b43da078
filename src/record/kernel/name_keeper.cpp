#include "record/kernel/name_keeper.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "base/error.hpp"
#include "base/files.hpp"

namespace braid::record {

NameKeeper::NameKeeper(const std::string& recording)
    : folder_(recording + "/names"), worker_([this] { work(); }) {}

NameKeeper::~NameKeeper() {
    {
        const std::scoped_lock lock(mutex_);
        is_ending_ = true;
    }
    changed_.notify_all();
    worker_.join();
}

void NameKeeper::keep(std::string name, std::function<std::string()> content) {
    const std::scoped_lock lock(mutex_);
    queue_.emplace_back(std::move(name), std::move(content));
    changed_.notify_all();
}

void NameKeeper::wait() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return queue_.empty(); });
}

void NameKeeper::work() {
    const std::string partial = folder_ + "/.partial";
    for (std::unique_lock lock(mutex_);; queue_.pop_front(), changed_.notify_all()) {
        changed_.wait(lock, [&] { return is_ending_ || !queue_.empty(); });
        if (queue_.empty()) return;
        const auto& [name, make_content] = queue_.front();
        lock.unlock();
        try {
            if (const std::string content = make_content(); !content.empty()) {
                mkdir(folder_.c_str(), 0700);
                write_private_file(partial, content);
                std::rename(partial.c_str(), (folder_ + "/" + name).c_str());
            }
        } catch (const Error&) {
            unlink(partial.c_str());
        }
        lock.lock();
    }
}

}  // namespace braid::record
