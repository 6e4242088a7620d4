// SAYS: 'parcel'
#include <atomic>
#include <thread>

int parcel;
std::atomic<bool> is_posted;

int main() {
    std::thread sender([] {
        parcel = 8; // RACE
        is_posted.store(true, std::memory_order_relaxed);
    });
    while (!is_posted.load(std::memory_order_acquire)) std::this_thread::yield();
    const int received = parcel; // RACE
    sender.join();
    return received - 8;
}
