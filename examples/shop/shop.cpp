// A shop: a front desk takes orders, and two clerks fill them from a shared store. When the tea runs out, one
// clerk restocks while holding the store's lock, and the other's order waits. `braid report` says why.

#include <braid/trace.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

enum class Payment { cash, card };

BRAID_EVENT(shop, order, (u32, id), (str, item), (f64, price));
BRAID_EVENT_ABI(shop, paid, (u32, id), (u64, cents), (enum(u8, Payment::cash, Payment::card), by));

namespace {

using namespace std::chrono_literals;

struct Order {
    unsigned id;
    std::string item;
    unsigned cents;
};

class Queue {
public:
    void push(std::optional<Order> order) {
        const std::lock_guard lock(mutex_);
        orders_.push_back(std::move(order));
        filled_.notify_one();
    }

    std::optional<Order> pop() {
        std::unique_lock lock(mutex_);
        filled_.wait(lock, [this] { return !orders_.empty(); });
        std::optional<Order> order = std::move(orders_.front());
        orders_.pop_front();
        return order;
    }

private:
    std::mutex mutex_;
    std::condition_variable filled_;
    std::deque<std::optional<Order>> orders_;
};

class Store {
public:
    void take(const std::string& item) {
        BRAID_SCOPE("take", (str, item, item));
        const std::lock_guard lock(mutex_);
        ++visits;
        if (stock_[item] == 0) restock(item);
        --stock_[item];
        BRAID_COUNTER("stock", stock_["tea"] + stock_["cake"]);
    }

    std::atomic<unsigned> visits = 0;

private:
    void restock(const std::string& item) {
        BRAID_SCOPE("restock");
        BRAID_MARK("out of %s, fetching %d more", item.c_str(), 5);
        std::this_thread::sleep_for(40ms);
        stock_[item] += 5;
    }

    std::mutex mutex_;
    std::map<std::string, int> stock_{{"tea", 1}, {"cake", 9}};
};

void work_as_clerk(const char* name, Queue& queue, Store& store) {
    pthread_setname_np(pthread_self(), name);
    while (const std::optional<Order> order = queue.pop()) {
        BRAID_SCOPE("sell", (u32, id, order->id));
        store.take(order->item);
        BRAID_TRACE(shop, paid, order->id, order->cents, order->id % 2 ? Payment::card : Payment::cash);
        BRAID_END("order", order->id);
    }
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): an example
    constexpr unsigned orders = 4;
    Queue queue;
    Store store;
    std::thread first([&] { work_as_clerk("clerk-1", queue, store); });
    std::thread second([&] { work_as_clerk("clerk-2", queue, store); });
    for (unsigned id = 1; id <= orders; ++id) {
        const Order order = id % 2 ? Order{id, "tea", 250} : Order{id, "cake", 375};
        BRAID_BEGIN("order", id);
        BRAID_TRACE(shop, order, id, order.item, order.cents / 100.0);
        queue.push(order);
        do {
            std::this_thread::sleep_for(1ms);
        } while (store.visits < id);
    }
    queue.push(std::nullopt);
    queue.push(std::nullopt);
    first.join();
    second.join();
    std::printf("sold %u orders\n", orders);
}
