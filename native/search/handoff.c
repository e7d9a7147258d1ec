/* Giving a choice's untried alternatives away, and receiving them as a stack copy. */
#include "worker.h"

#include <stdlib.h>
#include <string.h>

struct stack_cargo {
    struct cargo header;
    uintptr_t base; /* the donor's */
    size_t image_size;
    size_t item_size;
    size_t calls;
    char bytes[]; /* the image, then the items */
};

static struct cargo *pack(const struct worker *worker, const struct point *point) {
    const struct step *step = point->path_end - 1;
    struct items items = point_items(point, step);
    size_t size = image_size(worker, point->frame), item_bytes = (size_t)step->domain * items.size;
    struct stack_cargo *cargo = malloc(sizeof *cargo + size + item_bytes);
    if (!cargo)
        return NULL;
    cargo->header = (struct cargo){.references = 1, .size = size + item_bytes};
    cargo->base = (uintptr_t)worker->base;
    cargo->image_size = size;
    cargo->item_size = items.size;
    cargo->calls = point->calls;
    ncont__trail_copy_image(worker, point, cargo->bytes + size);
    if (items.first)
        memcpy(cargo->bytes + size, items.first, item_bytes);
    return &cargo->header;
}

/* With no memory the worker just keeps the alternatives. */
void ncont__handoff_donate(struct worker *worker, size_t index) {
    struct point *point = ncont__trail_find(worker, index);
    struct cargo *cargo = moves_copies(worker) ? pack(worker, point) : NULL;
    if ((cargo || !moves_copies(worker)) &&
        ncont__seat_donate(worker->seat, worker->path, index, cargo))
        ncont__trail_make_floor(point);
}

static void relocate(const struct worker *worker, const struct stack_cargo *cargo, char *block,
                     size_t size) {
    ncont__image_relocate(block, size, cargo->base - cargo->image_size,
                          cargo->base + NCONT_BASE_RECORD, (uintptr_t)worker->base - cargo->base);
}

/* fill for ncont__body_resume. */
static NCONT_UNWATCHED uintptr_t unpack(void *self) {
    struct worker *worker = self;
    const struct stack_cargo *cargo = (const struct stack_cargo *)worker->assignment.cargo;
    const struct step *step = worker->path_end - 1;
    char *frame = worker->base - cargo->image_size;
    ncont__image_copy(worker->base, cargo->bytes + cargo->image_size, cargo->image_size);
    relocate(worker, cargo, frame, cargo->image_size);

    /* Even the last alternative gets a point, for its item to be read from. */
    struct items items = {0};
    if (step->kind == STEP_ITEMS)
        items = (struct items){cargo->bytes + cargo->image_size, cargo->item_size};
    ncont__trail_push(worker, (struct frame *)frame, items);
    struct point *point = worker->top;
    if (ncont__tools_present()) {
        point->calls = cargo->calls;
        ncont__tools_restore_calls(point->calls);
    }
    relocate(worker, cargo, (char *)point + point->items, (size_t)step->domain * items.size);
    if (!ncont__step_has_rest(step))
        worker->top = point->older;
    ncont__enter_node(worker);
    return choice_result(step, point_items(point, step));
}

void ncont__handoff_receive(void *self) {
    struct worker *worker = self;
    const struct stack_cargo *cargo = (const struct stack_cargo *)worker->assignment.cargo;
    if (ncont__tools_present())
        ncont__tools_abandon(worker->base);
    ncont__body_resume(worker, (struct frame *)(worker->base - cargo->image_size), unpack, worker);
}
