/* The processor time that each shape descriptor takes to describe a mesh and to compare two.
 *
 *     shapes MESH_FILE...
 *
 * Each descriptor gets a model of its own, so its time includes posing, sampling and Qhull, which
 * descriptors share when a database has several. Reading the file is left out. */
#include "descriptors/descriptor.h"
#include "descriptors/formats/mesh/read.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MULTIRESOLUTION_STRIDE = 10 }; /* those descriptors get every tenth mesh */

static void require(status result)
{
    if (result != STATUS_OK) {
        fprintf(stderr, "shapes: %s\n", error_message());
        exit(EXIT_FAILURE);
    }
}

static void *allocate(size_t size)
{
    void *const memory = aligned_alloc(PROBE_ALIGNMENT, ROUND_UP(size, PROBE_ALIGNMENT));
    require(memory ? STATUS_OK : FAIL_MEMORY());
    return memory;
}

static double seconds_since(clock_t start)
{
    return (double)(clock() - start) / CLOCKS_PER_SEC;
}

static void time_row(const descriptor_type *row, const mesh *meshes, size_t mesh_count)
{
    const size_t stride = row->parts > 1 ? MULTIRESOLUTION_STRIDE : 1;
    const size_t count = (mesh_count + stride - 1) / stride;
    uint8_t *const stored = allocate(count * row->size), *const probe = allocate(row->probe_size);
    double total = 0, longest = 0;
    for (size_t i = 0; i < count; i++) {
        const clock_t start = clock();
        posed_mesh *subject;
        require(posed_mesh_create(&subject, &meshes[i * stride]));
        require(row->shape->extract(stored + i * row->size, subject));
        posed_mesh_free(subject);
        const double taken = seconds_since(start);
        total += taken;
        longest = MAX(longest, taken);
    }

    const clock_t start = clock();
    for (size_t i = 0; i < count; i++) {
        row->prepare(probe, stored + i * row->size);
        for (size_t other = 0; other < count; other++)
            for (uint32_t part = 0; part < row->parts; part++)
                row->shape->distance(probe, stored + other * row->size, part, UINT32_MAX);
    }
    printf("| `%s` | %zu | %.1f | %.0f | %.3f |\n", row->name, count, 1e3 * total / (double)count,
           1e3 * longest, 1e6 * seconds_since(start) / (double)(count * count));
    free(stored);
    free(probe);
}

int main(int argc, char **argv)
{
    require(argc > 1 ? STATUS_OK : FAIL(STATUS_INVALID, "name some mesh files"));
    const size_t count = (size_t)argc - 1;
    mesh *const meshes = allocate(count * sizeof *meshes);
    buffer file = {0};
    size_t triangles = 0;
    for (size_t i = 0; i < count; i++) {
        const char *const path = argv[i + 1];
        require(buffer_read_file(&file, path, UINT32_MAX));
        require(mesh_read(&meshes[i], &(mesh_file){buffer_span(&file), path, path, NULL}));
        triangles += meshes[i].triangle_count;
    }
    buffer_free(&file);

    printf("%zu triangles a mesh on average; one core at level %s\n\n", triangles / count,
           simd_level_name(simd_level));
    puts("| Descriptor | Meshes | Describe, mean ms | Slowest, ms | Compare, µs |\n"
         "|---|---|---|---|---|");
    for (uint32_t id = 0; id < descriptor_type_count; id++)
        if (descriptor_types[id]->shape)
            time_row(descriptor_types[id], meshes, count);
    for (size_t i = 0; i < count; i++)
        mesh_free(&meshes[i]);
    free(meshes);
    return EXIT_SUCCESS;
}
