/* pivotdb-cad-worker: reads STEP and IGES files on behalf of the library. OpenCASCADE reads what it
 * can of a file and carries on, so this checks that the shape is whole. */
#include "descriptors/formats/mesh/program/cad/tessellate.h"
#include "descriptors/formats/mesh/program/job.h"
#include "descriptors/formats/worker/program/caps.h"
#include "descriptors/formats/worker/program/serve.h"

#include <errno.h>
#include <sys/mman.h>

/* A few bytes can describe a surface that takes long to cut, such as a thread. */
enum { EXTRA_ELEMENTS = 25000000, TAIL_SIZE = 4096 };

/* Shares of the area that may get no triangles: before the shape is repaired and cut again, and
 * before it is refused. */
static const double SLIVERS = 1e-5, MOST_LOST = 0.005;

static bool holds(span bytes, const char *text)
{
    return memmem(bytes.data, bytes.size, text, strlen(text)) != NULL;
}

static status check_whole(span bytes, bool iges)
{
    const size_t size = MIN(bytes.size, TAIL_SIZE);
    const span tail = {bytes.data + bytes.size - size, size};
    if (iges ? !holds(tail, "T      1") && !holds(tail, "T0000001")
             : !holds(bytes, "END-ISO-10303-21"))
        return FAIL(STATUS_BAD_INPUT, "it is cut short, or is no %s file", iges ? "IGES" : "STEP");
    if (holds(bytes, "DOCUMENT_FILE") && holds(bytes, "external definition"))
        return FAIL(STATUS_UNSUPPORTED,
                    "it is an assembly whose parts lie in other files: export it as one file");
    return STATUS_OK;
}

static void add_triangle(void *context, const double corners[3][3])
{
    soup *const out = context;
    for (size_t k = 0; k < 3; k++) {
        soup_add_corner(out, (uint32_t)soup_vertex_count(out));
        soup_add_vertex(out, &(soup_vertex){{corners[k][0], corners[k][1], corners[k][2]}, 0});
    }
    soup_add_face(out, 3, 0);
}

/* OpenCASCADE reads IGES only from a path. */
static status give_path(char out[PATH_MAX], span bytes)
{
    const int number = memfd_create("cad", 0);
    FILE *const file = number < 0 ? NULL : fdopen(number, "w");
    if (!file || fwrite(bytes.data, 1, bytes.size, file) != bytes.size || fflush(file) != 0)
        return FAIL_ERRNO(errno, "cannot hand it to OpenCASCADE");
    snprintf(out, PATH_MAX, "/proc/self/fd/%d", number);
    return STATUS_OK;
}

static status cad_read(scene_node *root, import_job *job)
{
    const bool iges = strcmp(job->extension, "iges") == 0;
    char path[PATH_MAX];
    TRY(check_whole(job->bytes, iges));
    TRY(give_path(path, job->bytes));
    caps_allow_elements(EXTRA_ELEMENTS);
    const cad_result empty = {.add_triangle = add_triangle, .context = &root->polygons};
    cad_result result = empty;
    cad_outcome outcome = cad_tessellate(&result, path, iges, false);
    if (outcome != CAD_READ || result.lost_area > SLIVERS * result.area) {
        soup_free(&root->polygons);
        result = empty;
        outcome = cad_tessellate(&result, path, iges, true);
    }
    if (outcome != CAD_READ)
        return outcome == CAD_NO_MEMORY ? FAIL_MEMORY()
                                        : FAIL(STATUS_BAD_INPUT, "OpenCASCADE cannot read it as %s",
                                               iges ? "IGES" : "STEP");
    if (result.unbuilt_faces)
        return FAIL(STATUS_BAD_INPUT, "OpenCASCADE cannot build %zu of its faces",
                    result.unbuilt_faces);
    if (result.face_count == 0)
        return FAIL(STATUS_UNSUPPORTED,
                    "it holds no surface that OpenCASCADE reads: perhaps only curves, or a mesh");
    if (result.lost_area > MOST_LOST * (result.area + result.lost_area))
        return FAIL(
            STATUS_UNSUPPORTED,
            "OpenCASCADE cannot cut %.1f%% of its surface into triangles: export it as 3MF or STL",
            100 * result.lost_area / (result.area + result.lost_area));
    return STATUS_OK;
}

static status read_mesh(buffer *reply, span options, span file)
{
    return job_run(reply, options, file, cad_read);
}

int main(void)
{
    cad_prepare();
    return worker_serve(read_mesh, "OpenCASCADE");
}
