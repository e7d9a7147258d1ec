/* Counts the primes below 100,000 in ten tasks: first all in one domain, where they run one at a
   time, and then each in a domain of its own, where they run in parallel. */
#include <ncont/ncont.h>

#include <stdio.h>
#include <stdlib.h>

#define LIMIT 100000
#define TASKS 10

static void check(ncont_status status) {
    if (status != NCONT_OK) {
        fprintf(stderr, "primes: %s\n", ncont_last_error());
        exit(1);
    }
}

static bool is_prime(unsigned number) {
    for (unsigned divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return number >= 2;
}

struct share {
    unsigned first;
    unsigned primes;
};

static void *count_share(void *arg) {
    struct share *share = arg;
    unsigned primes = 0;
    for (unsigned number = share->first; number < share->first + LIMIT / TASKS; number++)
        primes += is_prime(number);
    share->primes = primes;
    return NULL;
}

static void count_primes(ncont_sched *sched, unsigned domain_count, const char *label) {
    ncont_domain *domains[TASKS];
    ncont_task *tasks[TASKS];
    struct share shares[TASKS];
    for (unsigned i = 0; i < domain_count; i++)
        check(ncont_domain_create(&domains[i], NULL));

    uint64_t start = ncont_now();
    for (unsigned i = 0; i < TASKS; i++) {
        shares[i].first = i * (LIMIT / TASKS);
        ncont_task_options options = {.domain = domains[i % domain_count]};
        check(ncont_task_spawn(&tasks[i], sched, count_share, &shares[i], &options));
    }
    unsigned primes = 0;
    for (unsigned i = 0; i < TASKS; i++) {
        check(ncont_task_join(tasks[i], NULL));
        primes += shares[i].primes;
    }
    double milliseconds = (double)(ncont_now() - start) / NCONT_MILLISECOND;
    printf("%s: %u primes in %.2f ms\n", label, primes, milliseconds);

    for (unsigned i = 0; i < domain_count; i++)
        ncont_domain_release(domains[i]);
}

int main(void) {
    ncont_sched *sched;
    check(ncont_sched_create(&sched, NULL));
    count_primes(sched, 1, "one domain");
    count_primes(sched, TASKS, "ten domains");
    ncont_sched_destroy(sched);
    return 0;
}
