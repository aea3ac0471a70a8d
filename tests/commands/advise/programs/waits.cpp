// Works only if each wait lasts until its event or its deadline, and each random number repeats from run to run.
#include <condition_variable>
#include <cstdlib>
#include <future>
#include <semaphore.h>
#include <sys/random.h>
#include <thread>

using namespace std::chrono;

struct Seed { float size, growth; } seeds[999];

void grow() { for (Seed& seed : seeds) seed.size += seed.growth; }

int main() {
    auto slowly = [](auto work) { return std::async(std::launch::async, [=] { std::this_thread::sleep_for(5ms), work(); }); };
    if (slowly([] {}).wait_for(80s) != std::future_status::ready) return 1;

    std::mutex mutex;
    std::condition_variable changed;
    std::unique_lock<std::mutex> lock(mutex);
    bool is_loaded = false;
    auto loader = slowly([&] { std::lock_guard<std::mutex> guard(mutex); is_loaded = true, changed.notify_all(); });
    if (changed.wait_until(lock, system_clock::now() + 80s) == std::cv_status::timeout && !is_loaded) return 2;
    auto before = steady_clock::now();
    if (changed.wait_for(lock, 9ms, [] { return false; }) || steady_clock::now() - before < 9ms) return 3;

    sem_t posted;
    timespec deadline;
    sem_init(&posted, 0, 0), clock_gettime(CLOCK_REALTIME, &deadline), deadline.tv_sec += 80;
    auto poster = slowly([&] { sem_post(&posted); });
    if (sem_timedwait(&posted, &deadline)) return 4;

    unsigned char byte;
    for (Seed& seed : seeds) seed.growth = getrandom(&byte, 1, 0) + byte + arc4random() % 9;
    grow();
}
