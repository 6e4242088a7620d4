// SAYS: 'limit'
#include <sstream>
#include <thread>

int limit;

int main() {
    std::thread reader([] {
        std::istringstream text("42");
        text >> limit; // RACE
    });
    const int seen = limit; // RACE
    reader.join();
    return seen < 0;
}
