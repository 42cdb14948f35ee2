/* Which spaces a database has, and the sizes of what they hold. */
#include "index/cells/space.h"

#include "index/cells/residuals.h"

static cell_space space_of_bytes(space_family family, uint32_t id, uint32_t size)
{
    const uint32_t witness = family == SPACE_VIEWS ? size : 0;
    return (cell_space){family,
                        .id = id,
                        .coordinates = size,
                        .point_size = size + witness,
                        .centroid_size = size,
                        .scored_size = size,
                        .witness_size = witness};
}

/* An estimate's error falls with the dimensions, so from some on one bit orders points well enough.
 * A bound's error does not, and single vectors are bounded. */
static cell_space space_of_vector(space_role role, uint32_t id, uint32_t dimensions)
{
    enum { ONE_BIT_DIMENSIONS = 256 };
    const uint32_t count = code_values(dimensions, COARSE);
    const uint32_t bits = role != ROLE_PLAIN && dimensions >= ONE_BIT_DIMENSIONS ? 1 : 2;
    return (cell_space){SPACE_VECTOR,
                        role,
                        .id = id,
                        .coordinates = count,
                        .point_size = vector_point_size(dimensions),
                        .centroid_size = code_size(dimensions, COARSE),
                        .scored_size = residual_size(count, bits),
                        .bits = bits};
}

uint32_t spaces_list(cell_space out[MAX_SPACES], const feature_layout *all)
{
    uint32_t count = 0;
    const uint32_t sketch = all->view_words[COARSE] * WORD_BYTES;
    if (sketch)
        out[count++] = space_of_bytes(SPACE_VIEWS, DESCRIPTOR_NONE, sketch);
    FOR_EACH_DESCRIPTOR (id, all->shapes) {
        const uint32_t size = layout_type(all, id)->shape->summary_words * WORD_BYTES;
        if (size > 0 && size <= MAX_SKETCH_WORDS * WORD_BYTES) {
            out[count++] = space_of_bytes(SPACE_SHAPE, id, size);
            break;
        }
    }
    FOR_EACH_DESCRIPTOR (id, all->vectors)
        for (space_role role = ROLE_PLAIN; role < ROLE_COUNT; role++)
            out[count++] = space_of_vector(role, id, all->list.at[id].dimensions);
    for (uint32_t index = 0; index < count; index++) {
        out[index].index = index;
        out[index].layout = all;
    }
    return count;
}

bool space_holds(const cell_space *space, const feature_layout *layout)
{
    if (space->family == SPACE_VIEWS)
        return layout_sketched(layout) && !layout->shapes;
    return (layout->shapes | layout->vectors) >> space->id & 1;
}

double space_weight(const cell_space *space, const metric *distance)
{
    double weight = 0;
    for (uint32_t index = 0; index < distance->count; index++)
        if (space->family == SPACE_VIEWS ? index < distance->sketch_terms
                                         : distance->terms[index].id == space->id)
            weight += distance->terms[index].weight;
    return weight;
}
