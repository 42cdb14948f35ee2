/* meshes FOLDER [SECTION...]: the figures of docs/meshes.md and of "Meshes" in docs/performance.md,
 * from the OFF files in FOLDER. */
#include "tests/bench/meshes/meshes.h"
#include "tests/support/mesh_files.h"

#include <glob.h>
#include <limits.h>
#include <time.h>

run_options options; /* for the speed benchmark's clock, which is not used here */

double seconds_used(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

pvdb_description *describe_triangles(const mesh *shape)
{
    pvdb_description *out;
    const pvdb_triangles triangles = solid_triangles(shape);
    assert_ok(pvdb_describe_with(&out, &(pvdb_settings){.no_sources = true},
                                 &(pvdb_input){.triangles = &triangles}, 1,
                                 &(pvdb_work){.threads = 1}));
    return out;
}

void add_numbered(pvdb_txn *txn, size_t number, pvdb_description *description)
{
    char name[24];
    snprintf(name, sizeof name, "%zu", number);
    assert_ok(pvdb_object_add(NULL, txn, name, description, NULL));
    pvdb_description_free(description);
}

static mesh_list read_models(const char *folder)
{
    char pattern[PATH_MAX];
    glob_t found;
    snprintf(pattern, sizeof pattern, "%s/*.off", folder);
    if (glob(pattern, 0, NULL, &found) != 0)
        FAIL_TEST("there are no OFF files in %s", folder);
    const mesh_list models = {allocate(found.gl_pathc, sizeof(mesh)), found.gl_pathc};
    for (size_t index = 0; index < models.count; index++)
        assert_ok(read_mesh_path(&models.meshes[index], found.gl_pathv[index], NULL));
    globfree(&found);
    return models;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(mesh_list models);
    } sections[] = {{"large", section_large},
                    {"steps", section_steps},
                    {"copies", section_copies},
                    {"search", section_search}};
    uint32_t chosen = 0;
    for (size_t index = 0; index < COUNT_OF(sections); index++)
        for (int argument = 2; argument < argc; argument++)
            chosen |= (uint32_t)(strcmp(argv[argument], sections[index].name) == 0) << index;
    if (__builtin_popcount(chosen) != argc - 2) {
        fputs("usage: meshes FOLDER [large] [steps] [copies] [search]\n", stderr);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    const mesh_list models = read_models(argv[1]);
    for (size_t index = 0; index < COUNT_OF(sections); index++)
        if (!chosen || chosen >> index & 1)
            sections[index].run(models);
    for (size_t index = 0; index < models.count; index++)
        mesh_free(&models.meshes[index]);
    free(models.meshes);
    return 0;
}
