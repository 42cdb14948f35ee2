/* Finds the pieces by union-find, joins them in sweeps along x, and counts equal bodies. */
#include "descriptors/mesh/bodies.h"

#include "descriptors/mesh/posed_mesh.h"
#include "descriptors/mesh/surface.h"
#include "descriptors/mesh/topology.h"
#include "descriptors/mesh/vec3.h"

#include <stdlib.h>

enum { MOST_BOX_TESTS = 100000000 };

typedef enum { SPLIT_SOLIDS, SPLIT_GROUPS, SPLIT_RULES } split_rule;

static const double TOUCHING = 1e-3; /* a gap, as a share of the mesh's longest side */
static const double CRACKS =
    0.5; /* open edges' length over the root of the area, in a closed piece */
static const double SAME_MEASURE = 1e-3; /* copies differ by the rounding of a text file */

typedef struct {
    bounding_box box;
    vec3 origin; /* a point of it, for precision */
    double area, volume, open_length;
    uint32_t root; /* its set */
    bool closed;
} piece;

typedef struct {
    const mesh *shape;
    topology joins;
    uint32_t *parents; /* a forest of sets of vertices */
    uint32_t *numbers; /* for each vertex, a number plus one; all 0 between uses */
    buffer pieces;
    size_t piece_count;
    double gap;
} splitter;

static uint32_t find_root(uint32_t *parents, uint32_t vertex)
{
    while (parents[vertex] != vertex)
        vertex = parents[vertex] = parents[parents[vertex]];
    return vertex;
}

static uint32_t set_of(const splitter *job, size_t triangle)
{
    return find_root(job->parents, job->joins.joints[3 * triangle]);
}

static void enclose(bounding_box *box, const float low[3], const float high[3])
{
    for (size_t axis = 0; axis < 3; axis++) {
        box->low[axis] = MIN(box->low[axis], low[axis]);
        box->high[axis] = MAX(box->high[axis], high[axis]);
    }
}

static void add_triangle(piece *to, const splitter *job, size_t triangle)
{
    vec3 corners[3];
    for (size_t k = 0; k < 3; k++)
        corners[k] = vec3_minus(mesh_corner(job->shape, 3 * triangle + k), to->origin);
    for (size_t k = 0; k < 3; k++) {
        const float *const at =
            &job->shape->positions[3 * (size_t)job->shape->triangles[3 * triangle + k]];
        enclose(&to->box, at, at);
        if (job->joins.twins[3 * triangle + k] == NO_EDGE)
            to->open_length += vec3_length(vec3_minus(corners[(k + 1) % 3], corners[k]));
    }
    const vec3 normal = vec3_normal(corners[0], corners[1], corners[2]);
    to->area += vec3_length(normal) / 2;
    to->volume += vec3_dot(normal, corners[0]) / 6;
}

static status find_pieces(splitter *job)
{
    static const bounding_box EMPTY = {{INFINITY, INFINITY, INFINITY},
                                       {-INFINITY, -INFINITY, -INFINITY}};
    const mesh *const shape = job->shape;
    for (uint32_t i = 0; i < shape->vertex_count; i++)
        job->parents[i] = i;
    for (size_t i = 0; i < 3 * (size_t)shape->triangle_count; i++) {
        const uint32_t set = set_of(job, i / 3);
        job->parents[find_root(job->parents, job->joins.joints[i])] = set;
    }
    for (size_t i = 0; i < shape->triangle_count; i++) {
        const uint32_t root = set_of(job, i);
        if (!job->numbers[root]) {
            buffer_put(&job->pieces,
                       &(piece){.box = EMPTY, .origin = mesh_corner(shape, 3 * i), .root = root},
                       sizeof(piece));
            TRY(buffer_status(&job->pieces));
            job->numbers[root] = (uint32_t)++job->piece_count;
        }
        add_triangle((piece *)(void *)job->pieces.data + job->numbers[root] - 1, job, i);
    }
    bounding_box whole = EMPTY;
    for (piece *each = (void *)job->pieces.data, *end = each + job->piece_count; each < end;
         each++) {
        each->closed = each->open_length < CRACKS * sqrt(each->area);
        enclose(&whole, each->box.low, each->box.high);
        job->numbers[each->root] = 0;
    }
    for (size_t axis = 0; axis < 3; axis++)
        job->gap = fmax(job->gap, TOUCHING * ((double)whole.high[axis] - whole.low[axis]));
    return STATUS_OK;
}

/* The wall of a cavity faces the other way than the outer wall, so its volume has the other sign.
 */
static bool is_cavity(const piece *inner, const piece *outer)
{
    bool within = inner->volume * outer->volume < 0;
    for (size_t axis = 0; axis < 3; axis++)
        within &= inner->box.low[axis] > outer->box.low[axis] &&
                  inner->box.high[axis] < outer->box.high[axis];
    return within;
}

static bool belong_together(const piece *a, const piece *b, split_rule rule, double gap)
{
    for (size_t axis = 0; axis < 3; axis++)
        if (a->box.low[axis] > b->box.high[axis] + gap ||
            b->box.low[axis] > a->box.high[axis] + gap)
            return false;
    return rule == SPLIT_GROUPS || !a->closed || !b->closed || is_cavity(a, b) || is_cavity(b, a);
}

static void absorb(piece *into, const piece *other, splitter *job)
{
    job->parents[other->root] = into->root;
    enclose(&into->box, other->box.low, other->box.high);
    into->area += other->area;
    into->volume += other->volume;
    into->open_length += other->open_length;
    into->closed = into->open_length < CRACKS * sqrt(into->area);
}

static int by_low_x(const void *a, const void *b)
{
    const piece *const left = a, *const right = b;
    return left->box.low[0] != right->box.low[0] ? (left->box.low[0] < right->box.low[0] ? -1 : 1)
                                                 : (left->root < right->root ? -1 : 1);
}

/* Pieces before `passed` end before the sweep's place, and those up to `kept` may still reach it.
 * Boxes grow as they join, so sweeps are repeated. Returns false if that would take too long. */
static bool join_pieces(splitter *job, split_rule rule)
{
    piece *const pieces = (void *)job->pieces.data;
    for (size_t before = 0, tests = 0; before != job->piece_count;) {
        before = job->piece_count;
        qsort(pieces, before, sizeof *pieces, by_low_x);
        size_t passed = 0, kept = 0;
        for (size_t next = 0; next < before; next++) {
            piece current = pieces[next];
            const double place = current.box.low[0] - job->gap;
            for (size_t i = passed; i < kept; tests++) {
                const piece other = pieces[i];
                if (other.box.high[0] < place) {
                    pieces[i++] = pieces[passed];
                    pieces[passed++] = other;
                } else if (belong_together(&current, &other, rule, job->gap)) {
                    absorb(&current, &other, job);
                    pieces[i] = pieces[--kept];
                } else {
                    i++;
                }
            }
            pieces[kept++] = current;
            if (tests > MOST_BOX_TESTS)
                return false;
        }
        job->piece_count = kept;
    }
    return true;
}

/* The surface of one solid or group, measured in ways that do not depend on its pose. */
typedef struct {
    uint32_t first, triangle_count; /* `links` chains its triangles together from the first */
    vec3 origin, sum;               /* a point of it, and the integral of the offset from that */
    double area, products[3][3];    /* the integral of the offset's outer product */
    double spread, spread_squares;  /* the trace of the covariance, and the norm of that matrix */
    double handedness;              /* NAN until it is needed */
} candidate;

static void add_moments(candidate *to, const mesh *shape, size_t triangle)
{
    vec3 points[4];
    for (size_t k = 0; k < 3; k++)
        points[k] = vec3_minus(mesh_corner(shape, 3 * triangle + k), to->origin);
    points[3] = vec3_add(vec3_add(points[0], 1, points[1]), 1, points[2]);
    const double area = vec3_length(vec3_normal(points[0], points[1], points[2])) / 2;
    to->triangle_count++;
    to->area += area;
    to->sum = vec3_add(to->sum, area / 3, points[3]);
    for (size_t k = 0; k < 4; k++)
        for (size_t row = 0; row < 3; row++)
            for (size_t column = 0; column < 3; column++)
                to->products[row][column] += area / 12 * points[k].at[row] * points[k].at[column];
}

static void finish_moments(candidate *self)
{
    const vec3 mean = vec3_times(self->sum, 1 / self->area);
    for (size_t row = 0; row < 3; row++)
        for (size_t column = 0; column < 3; column++) {
            const double entry =
                self->products[row][column] / self->area - mean.at[row] * mean.at[column];
            self->spread += row == column ? entry : 0;
            self->spread_squares += entry * entry;
        }
    self->spread_squares = sqrt(self->spread_squares);
    self->origin = vec3_add(self->origin, 1, mean);
}

static bool is_near(double a, double b)
{
    return fabs(a - b) <= SAME_MEASURE * fmax(a, b);
}

static bool measure_alike(const candidate *a, const candidate *b)
{
    return a->triangle_count == b->triangle_count && is_near(a->area, b->area) &&
           is_near(a->spread, b->spread) && is_near(a->spread_squares, b->spread_squares);
}

static int by_falling_area(const void *a, const void *b)
{
    const candidate *const left = a, *const right = b;
    return left->area != right->area ? (left->area > right->area ? -1 : 1)
                                     : (left->first < right->first ? -1 : 1);
}

/* The sets of triangles under one rule. */
typedef struct {
    uint32_t *links; /* for each triangle, the next of its set, or UINT32_MAX */
    candidate *candidates;
    size_t count;
} partition;

static status measure_sets(partition *out, splitter *job)
{
    const mesh *const shape = job->shape;
    out->links = malloc(shape->triangle_count * sizeof *out->links);
    out->candidates = malloc(job->piece_count * sizeof *out->candidates);
    if (!out->links || !out->candidates)
        return FAIL_MEMORY();
    for (uint32_t i = shape->triangle_count; i-- > 0;) {
        uint32_t *const number = &job->numbers[set_of(job, i)];
        if (!*number) {
            out->candidates[out->count] = (candidate){
                UINT32_MAX, .origin = mesh_corner(shape, 3 * (size_t)i), .handedness = NAN};
            *number = (uint32_t)++out->count;
        }
        candidate *const set = &out->candidates[*number - 1];
        out->links[i] = set->first;
        set->first = i;
        add_moments(set, shape, i);
    }
    memset(job->numbers, 0, shape->vertex_count * sizeof *job->numbers);
    qsort(out->candidates, out->count, sizeof *out->candidates, by_falling_area);
    while (out->count && !(out->candidates[out->count - 1].area > 0))
        out->count--;
    for (size_t i = 0; i < out->count; i++)
        finish_moments(&out->candidates[i]);
    return STATUS_OK;
}

/* Copies the triangles that `links` chains together from `first` on. */
static status extract(mesh *out, splitter *job, const uint32_t *links, uint32_t first)
{
    const mesh *const shape = job->shape;
    buffer positions = {0}, corners = {0};
    uint32_t vertex_count = 0, triangle_count = 0;
    for (uint32_t i = first; i != UINT32_MAX; i = links[i], triangle_count++)
        for (size_t k = 0; k < 3; k++) {
            const size_t vertex = shape->triangles[3 * (size_t)i + k];
            if (!job->numbers[vertex]) {
                job->numbers[vertex] = ++vertex_count;
                buffer_put(&positions, &shape->positions[3 * vertex], 3 * sizeof(float));
            }
            buffer_put_u32(&corners, job->numbers[vertex] - 1);
        }
    for (uint32_t i = first; i != UINT32_MAX; i = links[i])
        for (size_t k = 0; k < 3; k++)
            job->numbers[shape->triangles[3 * (size_t)i + k]] = 0;
    *out = (mesh){(void *)positions.data, NULL,           (void *)corners.data,
                  vertex_count,           triangle_count, shape->up};
    return positions.failed || corners.failed ? FAIL_MEMORY() : STATUS_OK;
}

static status find_handedness(double *out, const mesh *shape)
{
    posed_mesh *subject;
    const status result = posed_mesh_create(&subject, shape);
    *out = result == STATUS_OK ? posed_mesh_measure(subject)->handedness : 0;
    posed_mesh_free(subject);
    return result == STATUS_BAD_INPUT ? STATUS_OK : result;
}

/* The list of bodies, with the measures of each. */
typedef struct {
    body_list *out;
    candidate measures[MESH_MAX_BODIES];
} listing;

/* The place of the body of which the set is a copy, or the list's count. Only the handedness tells
 * a mirror image, and it takes a pose. */
static status find_place(uint32_t *out, listing *list, candidate *set, splitter *job,
                         const uint32_t *links)
{
    for (*out = 0; *out < list->out->count; ++*out) {
        candidate *const known = &list->measures[*out];
        if (!measure_alike(known, set))
            continue;
        if (isnan(known->handedness))
            TRY(find_handedness(&known->handedness, &list->out->bodies[*out].shape));
        if (known->handedness != 0 && isnan(set->handedness)) {
            mesh copy;
            status result = extract(&copy, job, links, set->first);
            if (result == STATUS_OK)
                result = find_handedness(&set->handedness, &copy);
            mesh_free(&copy);
            TRY(result);
        }
        if (!(known->handedness * set->handedness < 0))
            break;
    }
    return STATUS_OK;
}

/* Lists the sets that are not there yet. A solid that is a group by itself is met under both rules,
 * and counted as a solid. */
static status list_sets(listing *list, splitter *job, const partition *sets)
{
    uint32_t copies[MESH_MAX_BODIES] = {0};
    for (candidate *set = sets->candidates; set < sets->candidates + sets->count; set++) {
        uint32_t place;
        TRY(find_place(&place, list, set, job, sets->links));
        if (place == MESH_MAX_BODIES)
            continue;
        mesh_body *const body = &list->out->bodies[place];
        if (place == list->out->count) {
            list->measures[list->out->count++] = *set;
            *body = (mesh_body){0};
            memcpy(body->centre, set->origin.at, sizeof body->centre);
            TRY(extract(&body->shape, job, sets->links, set->first));
        }
        copies[place]++;
        body->copies = MAX(body->copies, copies[place]);
    }
    return STATUS_OK;
}

/* A mesh of too many pieces to join in good time is not split. */
static status split(body_list *out, splitter *job, partition sets[SPLIT_RULES])
{
    TRY(find_pieces(job));
    size_t before = 0;
    for (split_rule rule = SPLIT_SOLIDS; rule < SPLIT_RULES && join_pieces(job, rule); rule++) {
        if (job->piece_count > 1 && job->piece_count != before)
            TRY(measure_sets(&sets[rule], job));
        before = job->piece_count;
    }
    listing list = {.out = out};
    for (size_t rule = SPLIT_RULES; rule-- > 0;)
        if (sets[rule].count > 1)
            TRY(list_sets(&list, job, &sets[rule]));
    return STATUS_OK;
}

/* Whether the triangles hang together by their vertex numbers alone, as those of most meshes do. */
static bool is_connected(const splitter *job)
{
    const mesh *const shape = job->shape;
    const size_t corners = 3 * (size_t)shape->triangle_count;
    for (uint32_t i = 0; i < shape->vertex_count; i++)
        job->parents[i] = i;
    for (size_t i = 0; i < corners; i += 3) {
        const uint32_t root = find_root(job->parents, shape->triangles[i]);
        job->parents[find_root(job->parents, shape->triangles[i + 1])] = root;
        job->parents[find_root(job->parents, shape->triangles[i + 2])] = root;
    }
    const uint32_t root = find_root(job->parents, shape->triangles[0]);
    for (size_t i = 0; i < corners; i += 3)
        if (find_root(job->parents, shape->triangles[i]) != root)
            return false;
    return true;
}

status mesh_split(body_list *out, const mesh *shape)
{
    out->count = 0;
    partition sets[SPLIT_RULES] = {0};
    splitter job = {.shape = shape,
                    .parents = calloc(shape->vertex_count, sizeof *job.parents),
                    .numbers = calloc(shape->vertex_count, sizeof *job.numbers)};
    status result = job.parents && job.numbers ? STATUS_OK : FAIL_MEMORY();
    if (result == STATUS_OK && !is_connected(&job)) {
        result = topology_find(&job.joins, shape);
        if (result == STATUS_OK)
            result = split(out, &job, sets);
    }
    for (size_t rule = 0; rule < SPLIT_RULES; rule++) {
        free(sets[rule].links);
        free(sets[rule].candidates);
    }
    free(job.parents);
    free(job.numbers);
    buffer_free(&job.pieces);
    topology_free(&job.joins);
    return result;
}

void body_list_free(body_list *list)
{
    while (list->count)
        mesh_free(&list->bodies[--list->count].shape);
}
