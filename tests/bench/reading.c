/* reading [FOLDER COMMAND]: what reading meshes costs.
 *
 * Time and peak memory for grids of growing size in three formats, each read in a fresh process.
 * Then, for the OFF files in FOLDER, mesh_read and `COMMAND add` against Assimp alone, all on every
 * processor: the median of a few rounds in which they take turns. */
#include "base/parallel.h"
#include "tests/support/mesh_files.h"

#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ROW = 1000 }; /* squares, of two triangles each */
enum { ROUNDS = 7 };

typedef struct {
    double wall, processor, megabytes;
} cost;

static void put_corners(FILE *out, uint32_t triangle)
{
    static const uint32_t STEPS[2][3][2] = {{{0, 0}, {1, 0}, {1, 1}}, {{0, 0}, {1, 1}, {0, 1}}};
    for (size_t k = 0; k < 3; k++) {
        const uint32_t *const step = STEPS[triangle % 2][k];
        const uint32_t x = triangle / 2 % ROW + step[0], y = triangle / 2 / ROW + step[1];
        fwrite((float[]){(float)x, (float)y, (float)(x * y % 7)}, sizeof(float), 3, out);
    }
}

static void write_stl(FILE *out, uint32_t triangles)
{
    static const uint8_t ZEROES[80];
    fwrite(ZEROES, 1, sizeof ZEROES, out);
    fwrite(&triangles, sizeof triangles, 1, out);
    for (uint32_t i = 0; i < triangles; i++) {
        fwrite(ZEROES, 1, 12, out);
        put_corners(out, i);
        fwrite(ZEROES, 1, 2, out);
    }
}

static void write_obj(FILE *out, uint32_t triangles)
{
    for (uint32_t y = 0; y <= triangles / 2 / ROW; y++)
        for (uint32_t x = 0; x <= ROW; x++)
            fprintf(out, "v %u.125 %u.125 %u.125\n", x, y, x * y % 7);
    for (uint32_t i = 0; i < triangles / 2; i++) {
        const uint32_t at = 1 + i + i / ROW;
        fprintf(out, "f %u %u %u\nf %u %u %u\n", at, at + 1, at + ROW + 2, at, at + ROW + 2,
                at + ROW + 1);
    }
}

static void write_gltf(FILE *out, uint32_t triangles)
{
    fprintf(out,
            "{\"asset\":{\"version\":\"2.0\"},\"scene\":0,\"scenes\":[{\"nodes\":[0]}],\"nodes\":[{"
            "\"mesh\":0}],"
            "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0}}]}],\"accessors\":[{"
            "\"bufferView\":0,\"componentType\":5126,\"count\":%u,\"type\":\"VEC3\"}],"
            "\"bufferViews\":[{\"buffer\":0,\"byteLength\":%u}],"
            "\"buffers\":[{\"byteLength\":%u,\"uri\":\"grid.bin\"}]}",
            3 * triangles, 36 * triangles, 36 * triangles);
    FILE *const corners = fopen(scratch_path("grid.bin"), "wb");
    for (uint32_t i = 0; i < triangles; i++)
        put_corners(corners, i);
    assert_int_equal(fclose(corners), 0);
}

/* Runs the job in a child, whose use of resources includes that of its workers. */
static cost measure(parallel_task *task, void *context, size_t count)
{
    struct timespec start, end;
    struct rusage used;
    int ending = -1;
    fflush(stdout);
    clock_gettime(CLOCK_MONOTONIC, &start);
    const pid_t child = fork();
    if (child == 0) {
        assert_ok(parallel_for(count, parallel_threads(0), task, context));
        _exit(mesh_set_worker(NULL));
    }
    if (wait4(child, &ending, 0, &used) != child || ending != 0)
        FAIL_TEST("the measured job failed");
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (cost){(double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9,
                  (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
                      (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6,
                  (double)used.ru_maxrss * 1024 / 1e6};
}

static status read_ours(void *paths, size_t index, uint32_t worker)
{
    mesh shape;
    TRY(read_mesh_path(&shape, ((char **)paths)[index], NULL));
    mesh_free(&shape);
    return STATUS_OK;
}

static status read_assimp(void *paths, size_t index, uint32_t worker)
{
    const struct aiScene *const scene =
        aiImportFile(((char **)paths)[index], aiProcess_Triangulate);
    aiReleaseImport(scene);
    return scene ? STATUS_OK : FAIL(STATUS_BAD_INPUT, "Assimp refused a model");
}

static status run_add(void *given, size_t index, uint32_t worker)
{
    char **const argv = given;
    if (freopen("/dev/null", "w", stdout))
        execl(argv[2], argv[2], "add", scratch_path("shapes.db"), argv[1], (char *)NULL);
    return FAIL(STATUS_SYSTEM, "cannot run %s", argv[2]);
}

static int by_wall_time(const void *a, const void *b)
{
    const double left = ((const cost *)a)->wall, right = ((const cost *)b)->wall;
    return (left > right) - (left < right);
}

static void compare_on_folder(char **argv)
{
    char pattern[PATH_MAX];
    glob_t found;
    snprintf(pattern, sizeof pattern, "%s/*.off", argv[1]);
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    measure(read_ours, found.gl_pathv, found.gl_pathc); /* fills the page cache */
    const char *const names[] = {"Assimp alone", "mesh_read", "pivotdb add"};
    cost rounds[COUNT_OF(names)][ROUNDS], costs[COUNT_OF(names)];
    for (size_t round = 0; round < ROUNDS; round++) {
        rounds[0][round] = measure(read_assimp, found.gl_pathv, found.gl_pathc);
        rounds[1][round] = measure(read_ours, found.gl_pathv, found.gl_pathc);
        rounds[2][round] = measure(run_add, argv, 1);
        assert_int_equal(unlink(scratch_path("shapes.db")), 0);
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        qsort(rounds[i], ROUNDS, sizeof(cost), by_wall_time);
        costs[i] = rounds[i][ROUNDS / 2];
    }
    printf("\n%zu models on %u threads\n%-14s %8s %8s %12s %8s\n", found.gl_pathc,
           parallel_threads(0), "", "wall s", "ratio", "processor s", "ratio");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        printf("%-14s %8.2f %8.2f %12.2f %8.2f\n", names[i], costs[i].wall,
               costs[i].wall / costs[0].wall, costs[i].processor,
               costs[i].processor / costs[0].processor);
    globfree(&found);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *extension;
        void (*write)(FILE *out, uint32_t triangles);
    } FORMATS[] = {{"stl", write_stl}, {"obj", write_obj}, {"gltf", write_gltf}};
    printf("%-6s %10s %22s %16s\n", "format", "triangles", "processor ns/triangle",
           "bytes/triangle");
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        for (uint32_t triangles = 500000; triangles <= 5000000; triangles *= 10) {
            const char *path = scratch_path("grid.%s", FORMATS[i].extension);
            FILE *const file = fopen(path, "wb");
            FORMATS[i].write(file, triangles);
            assert_int_equal(fclose(file), 0);
            const cost spent = measure(read_ours, &path, 1);
            printf("%-6s %10u %22.0f %16.0f\n", FORMATS[i].extension, triangles,
                   spent.processor * 1e9 / triangles, spent.megabytes * 1e6 / triangles);
            unlink(path);
        }
    if (argc == 3)
        compare_on_folder(argv);
    return 0;
}
