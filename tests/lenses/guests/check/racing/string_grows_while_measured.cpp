// SAYS: 'names'
#include <string>
#include <thread>

std::string names;

int main() {
    names.reserve(100);
    std::thread other([] { names.push_back('a'); }); // RACE
    const bool is_long = names.size() > 5; // RACE
    other.join();
    return is_long;
}
