/* A domain's data can change across any call to another domain. Two purchases of 70 are made at
   once from a balance of 100: carelessly, which overdraws, and then with each of two cures. */
#include <ncont/ncont.h>

#include <stdio.h>
#include <stdlib.h>

#define PRICE 70

static ncont_domain *bank, *shop;
static int balance; /* the bank's */
static int sold;    /* the shop's */

static void check(ncont_status status) {
    if (status != NCONT_OK) {
        fprintf(stderr, "purchase: %s\n", ncont_last_error());
        exit(1);
    }
}

static void sell(void *unused) {
    (void)unused;
    sold++;
}

static void buy_carelessly(void *unused) {
    if (balance >= PRICE) {
        check(ncont_domain_call(shop, sell, unused)); /* leaves the bank */
        balance -= PRICE;                             /* the test above no longer holds */
    }
}

static void withdraw(void *paid) {
    if (balance >= PRICE) { /* a call to the shop here would return NCONT_ESTATE */
        balance -= PRICE;
        *(bool *)paid = true;
    }
}

static void buy_without_crossing(void *unused) {
    bool paid = false;
    check(ncont_domain_no_crossing(withdraw, &paid));
    if (paid)
        check(ncont_domain_call(shop, sell, unused));
}

static void buy_holding_both(void *unused) {
    ncont_domain *both[] = {bank, shop};
    check(ncont_domain_call_all(both, 2, buy_carelessly, unused, NCONT_NO_DEADLINE));
}

struct trial {
    ncont_sched *sched;
    void (*buy)(void *);
};

/* Both are queued before either starts, so the second is waiting when the first leaves the bank. */
static void queue_two_purchases(void *arg) {
    const struct trial *trial = arg;
    for (int i = 0; i < 2; i++)
        check(ncont_domain_post(bank, trial->sched, trial->buy, NULL));
}

static void try_purchases(ncont_sched *sched, void (*buy)(void *), const char *label) {
    balance = 100;
    sold = 0;
    check(ncont_domain_call(bank, queue_two_purchases, &(struct trial){sched, buy}));
    check(ncont_sched_wait(sched, NCONT_NO_DEADLINE));
    printf("%s: %d sold, balance %d\n", label, sold, balance);
}

int main(void) {
    ncont_sched *sched;
    check(ncont_sched_create(&sched, NULL));
    check(ncont_domain_create(&bank, NULL));
    check(ncont_domain_create(&shop, NULL));
    try_purchases(sched, buy_carelessly, "careless");
    try_purchases(sched, buy_without_crossing, "no crossing");
    try_purchases(sched, buy_holding_both, "both domains");
    ncont_domain_release(shop);
    ncont_domain_release(bank);
    ncont_sched_destroy(sched);
    return 0;
}
