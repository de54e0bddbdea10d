/* What compiled kernels call in numba's runtime: memory for temporary arrays and lists, and a few
 * functions of numbers and shapes. model.c includes this file. */

/* Temporary memory comes from a store that the instance got when it was created. A piece that is
 * done with waits in a list for the next of its size, which is a power of two. */
typedef struct Piece {
    struct Piece *following;
    size_t power;
} Piece;

typedef struct {
    char *next, *end;
    Piece *spare[64];
    const char *trouble; /* what a failed kernel has to say */
    int is_fatal;
} Scratch;

enum { LINE = 64 }; /* bytes: the alignment of the arena, and the room before each piece's data */
static _Thread_local Scratch *scratch_in_use;

static Piece *piece_of(void *data) { return (Piece *)((char *)data - LINE); }

/* If this gives NULL, the kernel fails. */
void *NRT_Allocate(size_t size) {
    Scratch *scratch = scratch_in_use;
    size_t power = 6;
    while (((size_t)1 << power) < size && power < 62) power++;
    Piece *piece = scratch->spare[power];
    if (piece) {
        scratch->spare[power] = piece->following;
    } else {
        size_t needed = LINE + ((size_t)1 << power);
        if (needed > (size_t)(scratch->end - scratch->next)) {
            scratch->trouble = "its temporary arrays are too large, so declare them as sl.Work";
            return NULL;
        }
        piece = (Piece *)scratch->next;
        scratch->next += needed;
    }
    piece->power = power;
    return (char *)piece + LINE;
}

void NRT_Free(void *data) {
    if (!data) return;
    Piece *piece = piece_of(data);
    piece->following = scratch_in_use->spare[piece->power];
    scratch_in_use->spare[piece->power] = piece;
}

/* Kernels read the count and the data, which lie as in numba's MemInfo. */
typedef struct {
    size_t references;
    void *unused;
    void (*release_items)(void *data);
    void *data;
    size_t size;
} Temporary;

Temporary *NRT_MemInfo_new_varsize_dtor(size_t size, void (*release_items)(void *)) {
    Temporary *made = NRT_Allocate(sizeof(Temporary));
    void *data = NRT_Allocate(size);
    if (!made || !data) return NULL;
    *made = (Temporary){1, NULL, release_items, data, size};
    return made;
}

Temporary *NRT_MemInfo_alloc(size_t size) { return NRT_MemInfo_new_varsize_dtor(size, NULL); }

Temporary *NRT_MemInfo_alloc_aligned(size_t size, unsigned alignment) { return NRT_MemInfo_alloc(size); }

void *NRT_MemInfo_varsize_realloc(Temporary *list, size_t size) {
    void *data = NRT_Allocate(size);
    if (!data) return NULL;
    memcpy(data, list->data, size < list->size ? size : list->size);
    NRT_Free(list->data);
    list->size = size;
    return list->data = data;
}

void NRT_MemInfo_call_dtor(Temporary *temporary) {
    if (temporary->release_items) temporary->release_items(temporary->data);
    NRT_Free(temporary->data);
    NRT_Free(temporary);
}

/* Stands for the instruction of x86 with which numba counts references down. Its condition 4 is
 * "the result is zero", and 5 the opposite. No other thread shares the count. */
uint8_t subtract_and_test(int64_t *count, int64_t less, int32_t condition) {
    return ((*count -= less) == 0) == (condition == 4);
}

/* Give the strides of a new shape. numba reshapes only contiguous arrays. */
int numba_attempt_nocopy_reshape(ptrdiff_t old_axes, const ptrdiff_t *old_shape, const ptrdiff_t *old_strides,
                                 ptrdiff_t axes, const ptrdiff_t *shape, ptrdiff_t *strides,
                                 ptrdiff_t item_size, int by_columns) {
    ptrdiff_t stride = item_size;
    for (ptrdiff_t k = old_axes; k--; stride *= old_shape[k])
        if (old_shape[k] > 1 && stride && old_strides[k] != stride) return 0;
    stride = item_size;
    for (ptrdiff_t k = axes; k--; stride *= shape[k]) strides[k] = stride;
    return !by_columns;
}

double numba_gamma(double x) { return tgamma(x); }
double numba_ldexp(double x, int exponent) { return ldexp(x, exponent); }
double numba_frexp(double x, int *exponent) { return isfinite(x) ? frexp(x, exponent) : (*exponent = 0, x); }
double numba_nextafter(double x, double toward) { return nextafter(x, toward); }

/* A kernel calls these once linear_algebra.c has refused its numbers, and may then go on. */
int numba_fatal_error(void) { return scratch_in_use->is_fatal = 1; }
void Py_FatalError(const char *message) { numba_fatal_error(); }
void numba_gil_ensure(void *state) {}

/* Loops look here for a request to stop, which never comes. */
int64_t shakeloop_watchdog[2];
