// Two threads add up hashes. STEPS sets the work, and FAULT plants one of four kinds of slowdown.
#include <pthread.h>
#include <unistd.h>

enum { NONE, ONE_THREAD, FALSE_SHARING, LOCK, SLEEP };
static const int fault = FAULT;
static volatile long sums[64] __attribute__((aligned(64)));
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *work(void *place) {
    unsigned long hash = 1;
    if (fault == SLEEP && place == sums) usleep(100000);
    for (int part = 0; part < 100; part++) {
        if (fault == LOCK) pthread_mutex_lock(&lock);
        for (long n = 0; n < STEPS / 100; n++) {
            for (int mix = 0; mix < 16; mix++) hash = hash * 31 + (hash >> 7);
            __atomic_fetch_add((volatile long *)place, hash, __ATOMIC_RELAXED);
        }
        if (fault == LOCK) pthread_mutex_unlock(&lock);
    }
    return 0;
}

int main(void) {
    pthread_t first, second;
    pthread_create(&first, 0, work, (void *)sums);
    if (fault == ONE_THREAD) pthread_join(first, 0);
    pthread_create(&second, 0, work, (void *)(sums + (fault == FALSE_SHARING ? 1 : 32)));
    if (fault != ONE_THREAD) pthread_join(first, 0);
    pthread_join(second, 0);
}
