/* What describing a mesh costs: step by step on the models, and by size on a generated surface. */
#include "descriptors/depth/depth.h"
#include "tests/bench/meshes/meshes.h"
#include "tests/support/things.h"

#include <math.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void time_steps(double seconds[4], const mesh *shape)
{
    double marks[5] = {seconds_used()};
    posed_mesh *subject;
    assert_ok(posed_mesh_create(&subject, shape));
    marks[1] = seconds_used();
    uint8_t *const stored = allocate(depth_descriptor.size, 1);
    assert_ok(depth_descriptor.shape->extract(stored, subject));
    marks[2] = seconds_used();
    image views[MESH_VIEW_COUNT];
    assert_ok(posed_mesh_render_views(views, subject));
    for (size_t view = 0; view < MESH_VIEW_COUNT; view++)
        image_free(&views[view]);
    free(stored);
    posed_mesh_free(subject);
    marks[3] = seconds_used();
    pvdb_description_free(describe_triangles(shape));
    marks[4] = seconds_used();
    for (size_t step = 0; step < 4; step++)
        seconds[step] += marks[step + 1] - marks[step];
}

void section_steps(mesh_list models)
{
    print_table("Describing a model",
                "Kernels | Posing, ms | `depth` | 12 renders | All of `pvdb_describe`");
    FOR_EACH_SIMD_LEVEL (level) {
        enum { EVERY = 4 };
        double seconds[4] = {0}, count = 0;
        for (size_t index = 0; index < models.count; index += EVERY, count++)
            time_steps(seconds, &models.meshes[index]);
        printf("| %s |", simd_level_name(level));
        for (size_t step = 0; step < COUNT_OF(seconds); step++)
            printf(" %.2f |", 1e3 * seconds[step] / count);
        putchar('\n');
    }
}

/* A fluted ring. It is symmetric about its axis, which is the dearer case for posing. */
static mesh ring_of(uint32_t triangles)
{
    enum { AROUND = 1000 };
    const uint32_t vertices = triangles / 2 / AROUND * AROUND;
    solid out = {0};
    for (uint32_t vertex = 0; vertex < vertices; vertex++) {
        const uint32_t along = vertex % AROUND, start = vertex - along;
        const double u = 2 * M_PI * along / AROUND, v = 2 * M_PI * start / vertices;
        const double radius = 1 + cos(v) * (0.3 + 0.05 * cos(20 * u));
        solid_add_vertex(&out, (double[]){radius * cos(u), radius * sin(u), 0.3 * sin(v)});
        const uint32_t next = start + (along + 1) % AROUND;
        solid_add_triangle(&out, vertex, next, (next + AROUND) % vertices);
        solid_add_triangle(&out, vertex, (next + AROUND) % vertices, (vertex + AROUND) % vertices);
    }
    return solid_finish(&out);
}

static double peak_bytes(void)
{
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    return 1024 * (double)used.ru_maxrss;
}

static void add_ring(uint32_t triangles)
{
    const double before = peak_bytes();
    mesh shape = ring_of(triangles);
    const pvdb_triangles given = solid_triangles(&shape);
    char name[32];
    snprintf(name, sizeof name, "ring-%u.db", triangles);
    pvdb *const db = thing_database(name, NULL);
    const double start = seconds_used();
    const pvdb_addition addition = {
        .name = "ring", .inputs = &(pvdb_input){.triangles = &given}, .input_count = 1};
    assert_ok(pvdb_add_many(db, &addition, 1, NULL));
    const double seconds = seconds_used() - start;
    printf("| %u | %.2f | %.0f | %.0f |\n", triangles, seconds, 1e9 * seconds / triangles,
           (peak_bytes() - before) / triangles);
    pvdb_close(db);
    mesh_free(&shape);
}

void section_large(mesh_list unused)
{
    print_table("Adding a large mesh",
                "Triangles | Seconds | ns a triangle | Peak bytes a triangle");
    scratch_path("ring"); /* the folder is then this process's, which removes it */
    static const uint32_t sizes[] = {500000, 1500000, 5000000};
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        const pid_t child = fork(); /* for a peak of its own */
        if (child == 0) {
            add_ring(sizes[index]);
            _exit(0);
        }
        int ending = -1;
        assert_true(waitpid(child, &ending, 0) == child && ending == 0);
    }
}
