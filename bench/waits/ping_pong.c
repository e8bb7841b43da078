// usage: ping-pong ROUNDS
// Two threads that do nothing but wait for each other, twice in each round.

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

static sem_t turns[2];
static long rounds;

static void play(int side) {
    for (long round = 0; round < rounds; ++round) {
        sem_wait(&turns[side]);
        sem_post(&turns[!side]);
    }
}

static void* partner(void* nothing) {
    play(1);
    return nothing;
}

int main(int count, char** words) {
    pthread_t thread;
    rounds = count > 1 ? atol(words[1]) : 0;
    sem_init(&turns[0], 0, 1);
    sem_init(&turns[1], 0, 0);
    pthread_create(&thread, NULL, partner, NULL);
    play(0);
    return pthread_join(thread, NULL);
}
