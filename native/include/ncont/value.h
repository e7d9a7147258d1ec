/* How the library copies the user's values. */
#ifndef NCONT_VALUE_H
#define NCONT_VALUE_H

#include "status.h"

#include <stddef.h>

/* A value needs no more alignment than malloc gives, and may be moved by memcpy. Both functions are
   callbacks: they may not wait. */
typedef struct {
    size_t size;
    /* Makes a deep copy in fresh memory. After an error there is nothing in it to destroy. Null
       copies the bytes. */
    ncont_status (*copy)(void *to, const void *from);
    /* Frees what a copy owns. May be null, and must be if copy is. */
    void (*destroy)(void *value);
} ncont_value_type;

#endif
