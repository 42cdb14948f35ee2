/* Descriptors: all that the index and the database know about any of them.
 *
 * A descriptor *type* is code: how values are made, compared and bounded. A *descriptor* is an
 * instance of a type in one database, with a name, a size and a version. There are three families:
 *
 *   - a *view* descriptor describes one picture, and has an integer distance;
 *   - a *vector* also belongs to one view, and has a Euclidean distance in floating point;
 *   - a *shape* descriptor describes a whole mesh, and has an integer distance.
 *
 * Each is a fixed number of bytes, the *stored form*. The query's side of a comparison is expanded
 * once into a *probe*, the form that compares fastest.
 *
 * Stored forms and sketches are read straight from the database, so they have no alignment, and
 * damage must not make a function read outside them. Probes are aligned to PROBE_ALIGNMENT. */
#ifndef PIVOTDB_DESCRIPTOR_H
#define PIVOTDB_DESCRIPTOR_H

#include "descriptors/image/image.h"
#include "descriptors/mesh/posed_mesh.h"

enum {
    DESCRIPTOR_MAX = 24,      /* descriptors of one database */
    DESCRIPTOR_MAX_PARTS = 6, /* distances of one descriptor that are weighted separately */
    DESCRIPTOR_NAME_SIZE = 32,
    DISTANCE_MAX = UINT16_MAX,
    PROBE_ALIGNMENT = 64,
    WORD_BYTES = 8, /* sketches and summaries come in words: what one SAD lane covers */
    WORD_LANES = 8  /* words in the widest vector */
};

/* The same words of many items, word by word: word w of item i starts at
 * data + (w * count + i) * WORD_BYTES. WORD_LANES more words are readable after the last. */
typedef struct {
    const uint8_t *data;
    size_t count;
} word_columns;

/* Copies words that lie `from_step` words apart to places `to_step` words apart. */
static inline void words_copy(uint8_t *to, size_t to_step, const uint8_t *from, size_t from_step,
                              size_t size)
{
    for (size_t offset = 0; offset < size; offset += WORD_BYTES)
        memcpy(to + offset * to_step, from + offset * from_step, WORD_BYTES);
}

/* A sketch is a few words whose byte differences bound a view descriptor's distance from below:
 *
 *     distance >= sum over words w of gains[w] * SAD(word w) - slack
 *
 * A search reads the coarse sketches of many objects, and the fine ones of those that remain. */
typedef enum { COARSE, FINE, SKETCH_TIERS } sketch_tier;
enum { SKETCH_MAX_WORDS = 8, SKETCH_MAX_BYTES = SKETCH_MAX_WORDS * WORD_BYTES };

typedef struct {
    uint32_t words, slack;
    uint16_t gains[SKETCH_MAX_WORDS];
    uint8_t typical[SKETCH_MAX_BYTES]; /* about the mean coarse sketch; it only affects speed */
} sketch_form;

typedef struct {
    uint32_t value_count; /* the values as the descriptor's specification lists them */
    void (*values)(int32_t *out, const uint8_t *stored);

    /* The distances from one stored view to `count` probes that lie `stride` bytes apart. They
     * obey the triangle inequality exactly and are at most DISTANCE_MAX. */
    void (*distances)(uint32_t *out, const uint8_t *stored, const uint8_t *probes, size_t stride,
                      size_t count);

    const sketch_form *sketch_forms[SKETCH_TIERS];
    void (*sketch)(uint8_t *out, const uint8_t *stored, sketch_tier tier);

    /* `view` is RGB and at least 8 pixels each way. */
    status (*extract)(uint8_t *stored, const image *view);
} view_methods;

typedef struct {
    /* The distance in one part, at most DISTANCE_MAX. If it is above `limit`, any value above
     * `limit` that does not exceed it may be returned. With a limit of UINT32_MAX no bound is used,
     * which is what a scan asks for. It is symmetric but need not be a metric. */
    uint32_t (*distance)(const uint8_t *probe, const uint8_t *stored, uint32_t part,
                         uint32_t limit);

    /* Two optional lower bounds, for descriptors of one part. Summaries are scanned for every
     * object; `out` has room for the count rounded up to WORD_LANES, and `ahead` is to be
     * prefetched meanwhile. The larger sketch is read only for the objects that remain, and its
     * bound may stop early once it is above `limit`. */
    uint32_t summary_words;
    void (*summarise)(uint8_t *out, const uint8_t *stored);
    void (*summary_bounds)(uint32_t *out, const uint8_t *probe, word_columns summaries, span ahead);
    uint32_t sketch_size;
    void (*sketch)(uint8_t *out, const uint8_t *stored);
    uint32_t (*sketch_bound)(const uint8_t *probe, const uint8_t *sketch, uint32_t limit);

    status (*extract)(uint8_t *stored, posed_mesh *subject);
} shape_methods;

typedef struct descriptor descriptor;

/* A vector's probe is the point whose Euclidean distances count: a double for each dimension, and
 * zeroes up to a multiple of VECTOR_STEP. The index derives its bounds from that point. */
enum { VECTOR_MAX_DIMENSIONS = 4096, VECTOR_STEP = 16 };
typedef enum { VECTOR_COSINE, VECTOR_L2 } vector_metric;

typedef struct {
    uint32_t (*size)(uint32_t dimensions); /* of the stored form */

    /* Fails for values that have no distance. Checking is for bytes that were not made here. */
    status (*store)(uint8_t *stored, const descriptor *instance, const float *values);
    status (*check)(const uint8_t *stored, const descriptor *instance);
    void (*load)(float *values, const uint8_t *stored, const descriptor *instance);

    void (*prepare)(double *probe, const uint8_t *stored, const descriptor *instance);
    /* As for views, but each distance is the bits of a float; see float_bits. */
    void (*distances)(uint32_t *out, const uint8_t *stored, const double *probes, size_t count,
                      const descriptor *instance);
} vector_methods;

typedef struct {
    const char *name;
    uint32_t version; /* raised whenever the stored form, its sketch or its distance changes */
    uint32_t size;    /* of the stored form; this and the next two are not for vectors */
    uint32_t probe_size;
    void (*prepare)(uint8_t *probe, const uint8_t *stored);

    uint32_t parts;                      /* 1, or the levels of a multiresolution descriptor */
    double unit;                         /* one step of the distance, in the units that users see */
    double scales[DESCRIPTOR_MAX_PARTS]; /* a new database's deviation of each part, likewise */

    const view_methods *view; /* one of these three is set */
    const vector_methods *vector;
    const shape_methods *shape;
} descriptor_type;

/* The order of the rows is that in which new databases list their descriptors, and no more. */
extern const descriptor_type *const descriptor_types[];
extern const uint32_t descriptor_type_count;

/* The type whose name is the first `length` bytes of `name`, in any case; or NULL. */
const descriptor_type *descriptor_type_find(const char *name, size_t length);

struct descriptor {
    const descriptor_type *type;
    char name[DESCRIPTOR_NAME_SIZE];
    uint32_t version, size; /* as they were when the values were made */
    uint16_t dimensions;    /* of a vector */
    uint8_t metric;         /* of a vector: a vector_metric */
    bool given;             /* its values come from the caller, and cannot be computed again */
    uint8_t weights[16];    /* identifies the pretrained model that gives its values; else zero */
};

/* The instance that is named after its type. `dimensions` is 0 unless the type is a vector's. */
descriptor descriptor_of_type(const descriptor_type *type, uint32_t dimensions);

/* Whether the values of the two can be compared. */
bool descriptor_equal(const descriptor *a, const descriptor *b);

/* A descriptor's *id* is its place in a list. In a set, bit `id` is set for each member. */
typedef uint32_t descriptor_set;

/* The descriptors of a database or a description. Starts zeroed. */
typedef struct {
    descriptor at[DESCRIPTOR_MAX];
    uint32_t count;
    descriptor_set all, shapes;
    descriptor_set views;          /* all that belong to a view, so the vectors too */
    descriptor_set vectors, given; /* each is a part of the one before */
} descriptor_list;

/* NOLINTBEGIN(bugprone-macro-parentheses): `id` is being declared */
#define FOR_EACH_DESCRIPTOR(id, set)                                                               \
    for (uint32_t rest_##id = (set), id = 0;                                                       \
         rest_##id && ((id) = (uint32_t)__builtin_ctz(rest_##id), true);                           \
         rest_##id &= rest_##id - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Fails if the list is full or has that name already. */
status descriptor_list_add(descriptor_list *list, const descriptor *instance);

/* The id of the descriptor whose name is the first `length` bytes of `name`, in any case; or
 * DESCRIPTOR_NONE. */
enum { DESCRIPTOR_NONE = DESCRIPTOR_MAX };
uint32_t descriptor_list_find(const descriptor_list *list, const char *name, size_t length);

/* The id of the list's descriptor that equals one of another list, or DESCRIPTOR_NONE. */
uint32_t descriptor_list_match(const descriptor_list *list, const descriptor *other);

/* Those members of `set`, a set of `list`, that `other` has too. */
descriptor_set descriptor_list_shared(const descriptor_list *list, descriptor_set set,
                                      const descriptor_list *other);

/* Describes one picture by each view descriptor in the set, into stored[id]. Descriptors that can
 * share a pass over the pixels do. Vectors are passed over. */
status descriptors_extract_view(uint8_t *const stored[DESCRIPTOR_MAX], const descriptor_list *list,
                                descriptor_set set, const image *view);

#endif
