/* Two threads meet after each job. Only the slower one is worth speeding up, which Coz can tell. */
#include <pthread.h>

enum { JOBS = 100 };
static pthread_barrier_t meeting;

static void *slow(void *unused) {
    for (int job = 0; job < JOBS; job++) {
        for (volatile int step = 0; step < 2000000; step++) {}
        pthread_barrier_wait(&meeting);
    }
    return unused;
}

int main(void) {
    pthread_t other;
    pthread_barrier_init(&meeting, NULL, 2);
    pthread_create(&other, NULL, slow, NULL);
    for (int job = 0; job < JOBS; job++) {
        for (volatile int step = 0; step < 500000; step++) {}
        pthread_barrier_wait(&meeting);
    }
    return pthread_join(other, NULL);
}
