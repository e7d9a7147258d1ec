/* A producer and a consumer that pass control straight to each other. main resumes only once. */
#include <ncont/ncont.h>

#include <stdio.h>

struct word {
    const char *start;
    int length;
};

/* Its local is the text. A null word is the end. */
static void *produce(void *consumer) {
    const char *text = ncont_coro_local(ncont_coro_current());
    while (*(text += strspn(text, " "))) {
        struct word word = {text, (int)strcspn(text, " ")};
        ncont_coro_transfer(consumer, &word, NULL);
        text += word.length;
    }
    ncont_coro_transfer(consumer, NULL, NULL);
    return NULL;
}

/* Its local is the count. */
static void *consume(void *producer) {
    ncont_coro *self = ncont_coro_current();
    int *count = ncont_coro_local(self);
    void *received;
    while (ncont_coro_transfer(producer, self, &received) == NCONT_OK && received) {
        const struct word *word = received;
        printf("%d: %.*s\n", ++*count, word->length, word->start);
    }
    return NULL;
}

int main(void) {
    char text[] = "the quick  brown fox";
    int count = 0;
    ncont_coro *producer = NULL, *consumer = NULL;
    bool failed =
        ncont_coro_create(&producer, produce, &(ncont_coro_options){.local = text}) != NCONT_OK ||
        ncont_coro_create(&consumer, consume, &(ncont_coro_options){.local = &count}) != NCONT_OK ||
        ncont_coro_resume(consumer, producer, NULL) != NCONT_OK;
    if (failed)
        fprintf(stderr, "%s\n", ncont_last_error());
    else
        printf("%d words\n", count);
    ncont_coro_destroy(producer);
    ncont_coro_destroy(consumer);
    return failed;
}
