#include <atomic>
#include <condition_variable>
#include <future>
#include <iostream>
#include <map>
#include <memory>
#include <shared_mutex>
#include <sstream>
#include <vector>

static const std::string& greeting() {
    static const std::string text = (std::this_thread::yield(), std::string(40, 'x'));
    return text;
}

int main() {
    auto shared = std::make_shared<std::vector<int>>(100, 1);
    const std::weak_ptr<std::vector<int>> weak = shared;
    std::shared_mutex table_lock;
    std::map<std::string, int> table;
    std::once_flag once;
    int setting = 0;
    std::atomic<bool> is_posted{false};
    std::string parcel;

    std::vector<std::future<size_t>> results;
    for (int i = 0; i < 4; i++) {
        results.push_back(std::async(std::launch::async, [&, i, own = shared, weak]() mutable {
            std::call_once(once, [&] { setting = 3; });
            std::ostringstream key;
            key << greeting() << i << ' ' << 0.5 * setting << (*own)[i];
            own.reset();
            if (const auto again = weak.lock()) key << std::string(again->size() - 100, ' ');
            {
                const std::unique_lock writing(table_lock);
                table[key.str()] = i;
            }
            std::cout << "";
            while (!is_posted.load(std::memory_order_acquire)) std::this_thread::yield();
            const std::shared_lock reading(table_lock);
            if (i == 2) throw std::runtime_error(parcel);
            return table.count(key.str()) + parcel.size();
        }));
    }
    shared.reset();
    parcel = "a parcel that is too long for the string itself";
    is_posted.store(true, std::memory_order_release);

    std::promise<std::string> promise;
    std::future<std::string> promised = promise.get_future();
    std::thread([&parcel, own = std::move(promise)]() mutable { own.set_value(parcel); }).detach();
    std::cout << promised.get() << '\n';
    for (auto& result : results) {
        try {
            std::cout << result.get() << '\n';
        } catch (const std::exception& error) {
            std::cout << error.what() << '\n';
        }
    }
}
