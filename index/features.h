/* What the index knows of one object: its descriptors, its pivots, and each view's distance to
 * each pivot. The bytes are the same in memory and in the database, so they are used in place.
 *
 * Views lie in *places*, the pivots first. Comparing the pivots alone is thus comparing a prefix.
 * Users know a view by its *number*, the position at which they gave it. */
#ifndef PIVOTDB_FEATURES_H
#define PIVOTDB_FEATURES_H

#include "descriptors/descriptor.h"

enum { MAX_VIEWS = 4096, MAX_PIVOTS = 64, MAX_SKETCH_WORDS = 64, MAX_VECTOR_TERMS = 9 };

/* Where each descriptor of a set has its bytes. Members follow one another in the order of their
 * list, those of views and those of shapes apart. The sets are as in descriptor_list. */
typedef struct {
    descriptor_list list;
    descriptor_set views, vectors, shapes;
    uint32_t view_size, shape_size;  /* of the stored forms together */
    uint32_t offset[DESCRIPTOR_MAX]; /* of its stored form, within a view or the shape */
    /* The bytes of one view's distances to one pivot, and those before each descriptor's. */
    uint32_t pivot_size, pivot_offset[DESCRIPTOR_MAX];
    /* The words of a view's sketch, and the first of each descriptor in layout_sketched. */
    uint32_t view_words[SKETCH_TIERS], view_word[SKETCH_TIERS][DESCRIPTOR_MAX];
    /* The bytes of a view's codes, and those before each vector's. */
    uint32_t code_size[SKETCH_TIERS], code_offset[SKETCH_TIERS][DESCRIPTOR_MAX];
    /* The words of a shape's summary and the bytes of its sketch, and likewise. */
    uint32_t summary_words, summary_word[DESCRIPTOR_MAX];
    uint32_t shape_sketch_size, shape_sketch[DESCRIPTOR_MAX];
} feature_layout;

void layout_init(feature_layout *out, const descriptor_list *list, descriptor_set set);

/* Makes `out` read the bytes of `own` by the ids of another list. It has the members that both
 * have. */
void layout_translate(feature_layout *out, const feature_layout *own, const descriptor_list *list);

/* The descriptors of views that are bounded by sketches. Vectors are bounded by codes. */
static inline descriptor_set layout_sketched(const feature_layout *layout)
{
    return layout->views & ~layout->vectors;
}

static inline const descriptor_type *layout_type(const feature_layout *layout, uint32_t id)
{
    return layout->list.at[id].type;
}

typedef struct {
    const feature_layout *layout;
    uint32_t view_count, pivot_count;
    const uint8_t *numbers;         /* a uint16_t for each place */
    const uint8_t *views;           /* the stored forms of each place */
    const uint8_t *pivot_distances; /* for each descriptor, pivot and place */
    span record;                    /* all of the above, as it is stored */
    const uint8_t *shape;           /* the stored forms of a mesh */
    span after_shape;               /* the rest of that record, which is not the index's concern */
} features;

typedef struct {
    uint16_t numbers[MAX_PIVOTS];
    uint32_t count;
} pivot_set;

/* Stored forms in the order of their numbers, before there are pivots. */
typedef struct {
    const feature_layout *layout;
    const uint8_t *stored;
    uint32_t count;
} view_list;

/* Appends the record of the views with these pivots. */
status features_write_views(buffer *out, view_list views, const pivot_set *pivots);

/* Points `out`, whose layout is set, at a record. Each checks the record's size and no more. */
status features_read_views(features *out, span record);
status features_read_shape(features *out, span record);

/* Checks what reading does not: that the numbers are those from 0 up, each once. */
status features_check_numbers(const features *object);

/* Copies the stored forms of those `members` of the target that the source has too. */
void layout_copy(uint8_t *to, const feature_layout *target, const uint8_t *from,
                 const feature_layout *source, descriptor_set members);

/* Appends the object's views in the order of their numbers, as a view_list of `target` has them. */
status features_list_views(buffer *out, const features *object, const feature_layout *target);

static inline uint32_t features_number(const features *object, uint32_t place)
{
    return load_u16(object->numbers + 2 * (size_t)place);
}

static inline uint32_t features_place(const features *object, uint32_t number)
{
    uint32_t place = 0;
    while (place + 1 < object->view_count && features_number(object, place) != number)
        place++;
    return place;
}

static inline const uint8_t *features_view(const features *object, uint32_t place)
{
    return object->views + (size_t)place * object->layout->view_size;
}

/* The distances from one pivot to all places, in one descriptor: a uint16_t each, or for a
 * vector a float. */
static inline const uint8_t *features_pivot_row(const features *object, uint32_t id, uint32_t pivot)
{
    const size_t width = object->layout->vectors >> id & 1 ? sizeof(float) : sizeof(uint16_t);
    const size_t before = (size_t)object->layout->pivot_offset[id] * object->pivot_count;
    return object->pivot_distances + (before + width * pivot) * object->view_count;
}

#endif
