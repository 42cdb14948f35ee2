/* Finds the pieces by union-find, joins them in sweeps along x, and counts equal bodies. */
#include "descriptors/mesh/bodies.h"

#include "descriptors/mesh/congruence.h"
#include "descriptors/mesh/topology.h"

#include <stdlib.h>

enum { MOST_COPIES = 16 * MESH_MAX_BODIES, MOST_BOX_TESTS = 100000000 };

static const double TOUCHING = 1e-3; /* a gap, as a share of the mesh's longest side */
static const double CRACKS =
    0.5; /* open edges' length over the root of the area, in a closed piece */
static const double SAME_AREA = 0.02;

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

/* Copies the triangles that `links` chains together from `first` on. */
static status extract(mesh *out, splitter *job, const uint32_t *links, uint32_t first)
{
    const mesh *const shape = job->shape;
    buffer positions = {0}, colours = {0}, corners = {0};
    uint32_t vertex_count = 0, triangle_count = 0;
    for (uint32_t i = first; i != UINT32_MAX; i = links[i], triangle_count++)
        for (size_t k = 0; k < 3; k++) {
            const size_t vertex = shape->triangles[3 * (size_t)i + k];
            if (!job->numbers[vertex]) {
                job->numbers[vertex] = ++vertex_count;
                buffer_put(&positions, &shape->positions[3 * vertex], 3 * sizeof(float));
                if (shape->colours)
                    buffer_put(&colours, &shape->colours[3 * vertex], 3);
            }
            buffer_put_u32(&corners, job->numbers[vertex] - 1);
        }
    *out = (mesh){(void *)positions.data, colours.data,   (void *)corners.data,
                  vertex_count,           triangle_count, shape->up};
    return positions.failed || colours.failed || corners.failed ? FAIL_MEMORY() : STATUS_OK;
}

/* Takes the body over if it is a new one. `solids` has one more entry than the list can hold. */
static status add_body(body_list *out, prepared_solid *solids, mesh *body)
{
    if (mesh_check(body) != STATUS_OK)
        return STATUS_OK;
    prepared_solid *const own = &solids[out->count];
    TRY(solid_prepare(own, body));
    for (uint32_t i = 0; i < out->count; i++)
        if (fabs(own->area / solids[i].area - 1) < SAME_AREA &&
            fabs(own->radius / solids[i].radius - 1) < SAME_AREA &&
            congruence_is_same(congruence_find(&solids[i], own))) {
            out->bodies[i].copies++;
            solid_free(own);
            return STATUS_OK;
        }
    if (out->count == MESH_MAX_BODIES)
        return STATUS_LIMIT;
    out->bodies[out->count++] = (mesh_body){*body, 1};
    *body = (mesh){0};
    return STATUS_OK;
}

/* Fails with STATUS_LIMIT, and no message, if there are too many bodies. */
static status collect(body_list *out, splitter *job)
{
    const uint32_t count = job->shape->triangle_count, vertex_count = job->shape->vertex_count;
    uint32_t *const links = malloc(((size_t)count + vertex_count + 1) * sizeof *links);
    prepared_solid *const solids =
        calloc(MIN(job->piece_count, MESH_MAX_BODIES) + 1, sizeof *solids);
    status result = links && solids ? STATUS_OK : FAIL_MEMORY();
    if (result == STATUS_OK) {
        uint32_t *const heads = memset(links + count, 0xff, vertex_count * sizeof *links);
        for (uint32_t i = count; i-- > 0;) {
            links[i] = heads[set_of(job, i)];
            heads[set_of(job, i)] = i;
        }
        for (uint32_t i = 0; i < count && result == STATUS_OK; i++) {
            if (heads[set_of(job, i)] != i)
                continue;
            mesh body;
            result = extract(&body, job, links, i);
            if (result == STATUS_OK)
                result = add_body(out, solids, &body);
            mesh_free(&body);
        }
        for (uint32_t i = 0; i <= out->count; i++)
            solid_free(&solids[i]);
    }
    free(links);
    free(solids);
    memset(job->numbers, 0, vertex_count * sizeof *job->numbers);
    if (result != STATUS_OK)
        body_list_free(out);
    return result;
}

static status split(body_list *out, splitter *job, split_rule rule)
{
    TRY(find_pieces(job));
    for (; rule <= SPLIT_GROUPS && join_pieces(job, rule); rule++) {
        const status result = job->piece_count <= MOST_COPIES ? collect(out, job) : STATUS_LIMIT;
        if (result != STATUS_LIMIT)
            return result;
    }
    memset(job->parents, 0, job->shape->vertex_count * sizeof *job->parents);
    return collect(out, job);
}

status mesh_split(body_list *out, const mesh *shape, split_rule rule)
{
    out->count = 0;
    splitter job = {.shape = shape};
    TRY(topology_find(&job.joins, shape));
    job.parents = calloc(shape->vertex_count, sizeof *job.parents);
    job.numbers = calloc(shape->vertex_count, sizeof *job.numbers);
    const status result = job.parents && job.numbers ? split(out, &job, rule) : FAIL_MEMORY();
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
