/* Builds Python's results and exceptions from the library's structs and statuses. A record's
 * members are listed here in the order of its class in _records.py. */
#include "bindings/python/native/records.h"

const char *const KIND_WORDS[] = {"", "photo", "mesh", "any", "vectors", NULL};
static const char *const MEASURE_WORDS[] = {"", "hausdorff", "directed", "mean", NULL};
const char *const FRAME_WORDS[] = {"object", "none", NULL};
const char *const SELECT_WORDS[] = {"pivot", "kmeans", "css", NULL};
const char *const ADD_WORDS[] = {"new", "replace", "append", NULL};
const char *const OPEN_WORDS[] = {"r", "w", "c", "x", NULL};
static const char *const CHANGE_WORDS[] = {"added", "replaced", "appended", "updated", "unchanged"};

// clang-format off
#define CLASSES(ROW) \
    ROW(Candidate) ROW(CheckSummary) ROW(DescriptorInfo) ROW(Duplicate) ROW(Duplicates) \
    ROW(Evaluation) ROW(IdentifyScores) ROW(Info) ROW(Match) ROW(MeshFacts) ROW(Note) ROW(Object) \
    ROW(Outcome) ROW(Part) ROW(Problem) ROW(Scores) ROW(Stats) ROW(SyncReport) ROW(SyncStep) \
    ROW(View)
// clang-format on
#define DECLARE(name) static PyObject *name;
CLASSES(DECLARE)

static PyObject *from_status, *json_loads, *metadata_key, *source_key, *part_key, *dimensions_key;
static newfunc construct_tuple;

static bool import(PyObject **out, const char *module_name, const char *name)
{
    PyObject *const module = PyImport_ImportModule(module_name);
    *out = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return *out != NULL;
}

static bool intern(PyObject **out, const char *text)
{
    *out = PyUnicode_InternFromString(text);
    return *out != NULL;
}

#define IMPORT(name) import(&(name), "pivotdb._records", #name) &&

bool records_prepare(void)
{
    construct_tuple = __extension__(newfunc) PyType_GetSlot(&PyTuple_Type, Py_tp_new);
    return intern(&metadata_key, "_metadata_json") && intern(&source_key, "source") &&
           intern(&dimensions_key, "dimensions") && intern(&part_key, "part") &&
           CLASSES(IMPORT) import(&json_loads, "json", "loads") &&
           import(&from_status, "pivotdb._errors", "from_status");
}

PyObject *error_new(pvdb_status status, const char *message)
{
    /* A message has to print, so unlike a name it gets no surrogates. */
    PyObject *const text =
        PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "backslashreplace");
    return text ? PyObject_CallFunction(from_status, "iN", status, text) : NULL;
}

bool raise_status(pvdb_status status)
{
    PyObject *const error = error_new(status, pvdb_error_message());
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return false;
}

bool raise_named(const char *class_name, const char *message)
{
    PyObject *class;
    if (import(&class, "pivotdb._errors", class_name))
        PyErr_SetString(class, message);
    Py_XDECREF(class);
    return false;
}

/* Members are made in the arguments of one Py_BuildValue, so an earlier one may have failed. */
PyObject *text_new(const char *text)
{
    if (PyErr_Occurred())
        return NULL;
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape")
                : Py_NewRef(Py_None);
}

PyObject *bytes_new(pvdb_bytes bytes)
{
    return PyBytes_FromStringAndSize((const char *)bytes.data, (Py_ssize_t)bytes.size);
}

PyObject *tuple_new(const void *items, size_t count, size_t size,
                    PyObject *(*item_new)(const void *item))
{
    PyObject *tuple = PyErr_Occurred() ? NULL : PyTuple_New((Py_ssize_t)count);
    for (size_t index = 0; tuple && index < count; index++) {
        PyObject *const item = item_new((const char *)items + index * size);
        if (!item || PyTuple_SetItem(tuple, (Py_ssize_t)index, item) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

/* tuple.__new__(class, members), which skips the named tuple's slow constructor. */
static PyObject *construct(PyObject *class, PyObject *arguments)
{
    PyObject *const record =
        arguments ? construct_tuple((PyTypeObject *)class, arguments, NULL) : NULL;
    Py_XDECREF(arguments);
    return record;
}

#define RECORD(class, format, ...) construct(class, Py_BuildValue("((" format "))", __VA_ARGS__))

/* Takes over the value. */
static bool set_attribute(PyObject *record, PyObject *key, PyObject *value)
{
    const bool done = value && PyObject_SetAttr(record, key, value) == 0;
    Py_XDECREF(value);
    return done;
}

static unsigned long long wide(uint64_t number)
{
    return number;
}

static PyObject *truth(bool value)
{
    return value ? Py_True : Py_False;
}

static PyObject *number_new(const void *item)
{
    return PyFloat_FromDouble(*(const double *)item);
}

static PyObject *listed_text_new(const void *item)
{
    return text_new(*(const char *const *)item);
}

static PyObject *descriptor_new(const void *item)
{
    const pvdb_descriptor_info *const row = item;
    return RECORD(DescriptorInfo, "sIONNIz", row->name, row->version, truth(row->shape),
                  TUPLE(row->scales, row->scale_count, number_new),
                  TUPLE(row->means, row->scale_count, number_new), row->dimensions, row->metric);
}

PyObject *info_new(const pvdb_info *info)
{
    const pvdb_settings *const settings = &info->settings;
    return RECORD(Info, "INssIOKKKKKKKKszNz", info->format,
                  TUPLE(info->descriptors, info->descriptor_count, descriptor_new),
                  FRAME_WORDS[settings->frame], SELECT_WORDS[settings->select], settings->pivots,
                  truth(!settings->no_sources), wide(info->fingerprint), wide(info->photo_objects),
                  wide(info->mesh_objects), wide(info->views), wide(info->sources),
                  wide(info->file_bytes), wide(info->used_bytes), wide(info->vector_objects),
                  settings->descriptors, settings->vectors, text_new(settings->model),
                  info->model_id);
}

/* For a tuple of texts, numbers and the like, which can be in no cycle. Python sees that only for
 * plain tuples, and would visit the others again and again while a long list is made. */
static PyObject *untracked(PyObject *tuple)
{
    if (tuple)
        PyObject_GC_UnTrack(tuple);
    return tuple;
}

static PyObject *view_new(const void *item)
{
    const pvdb_view *const view = item;
    return untracked(view->pivot < 0 ? RECORD(View, "NO", text_new(view->name), Py_None)
                                     : RECORD(View, "Ni", text_new(view->name), view->pivot));
}

/* Sets the attributes that a match or an object has beside its tuple's members, where it has them.
 * Takes over the record. */
static PyObject *with_extras(PyObject *record, const char *metadata, const char *source,
                             const double dimensions[3])
{
    if (record && metadata && !set_attribute(record, metadata_key, text_new(metadata)))
        Py_CLEAR(record);
    if (record && source && !set_attribute(record, source_key, text_new(source)))
        Py_CLEAR(record);
    if (record && dimensions[0] > 0 &&
        !set_attribute(record, dimensions_key,
                       tuple_new(dimensions, 3, sizeof *dimensions, number_new)))
        Py_CLEAR(record);
    return record;
}

static PyObject *mesh_new(const pvdb_mesh *mesh)
{
    if (!mesh)
        return Py_NewRef(Py_None);
    return RECORD(MeshFacts, "N(ddd)dddII", text_new(mesh->file_name), mesh->extent[0],
                  mesh->extent[1], mesh->extent[2], mesh->area, mesh->radius, mesh->handedness,
                  mesh->vertex_count, mesh->triangle_count);
}

static PyObject *metadata_new(const char *json)
{
    if (PyErr_Occurred())
        return NULL;
    return json ? PyObject_CallFunction(json_loads, "s", json) : Py_NewRef(Py_None);
}

PyObject *object_new(const pvdb_object *object)
{
    PyObject *const record = RECORD(
        Object, "NNNNsy#NN", text_new(object->name), text_new(object->label),
        TUPLE(object->tags, object->tag_count, listed_text_new), metadata_new(object->metadata),
        KIND_WORDS[object->kind], object->content.bytes, (Py_ssize_t)sizeof object->content.bytes,
        untracked(TUPLE(object->views, object->view_count, view_new)), mesh_new(object->mesh));
    return with_extras(record, NULL, object->source, object->dimensions);
}

PyObject *outcome_new(const pvdb_outcome *outcome)
{
    return RECORD(Outcome, "sIN", CHANGE_WORDS[outcome->change], outcome->views,
                  text_new(outcome->same_as));
}

PyObject *problem_new(const char *object, const char *message)
{
    return RECORD(Problem, "NN", text_new(object), text_new(message));
}

PyObject *check_summary_new(const pvdb_check_summary *summary)
{
    return RECORD(CheckSummary, "KKKO", wide(summary->objects), wide(summary->views),
                  wide(summary->sources), truth(summary->outdated));
}

/* Gives a record the dict of its attributes. Takes over both. */
static PyObject *with_attributes(PyObject *record, PyObject *attributes)
{
    if (!record || !attributes || PyObject_GenericSetDict(record, attributes, NULL) != 0)
        Py_CLEAR(record);
    Py_XDECREF(attributes);
    return record;
}

static PyObject *member_new(const void *item)
{
    const pvdb_duplicate *const member = item;
    return with_attributes(
        RECORD(Duplicate, "NsKddO", text_new(member->name), KIND_WORDS[member->kind],
               wide(member->same_as), member->distance, member->scale, truth(member->mirrored)),
        Py_BuildValue("{sOsOsOsOsOsd}", "turned", truth(member->turned), "cropped",
                      truth(member->cropped), "framed", truth(member->framed), "marked",
                      truth(member->marked), "changed", truth(member->changed), "deviation",
                      member->deviation));
}

static PyObject *group_new(const void *item)
{
    const pvdb_duplicate_group *const group = item;
    return with_attributes(
        construct(Duplicates,
                  Py_BuildValue("(N)", TUPLE(group->members, group->count, member_new))),
        Py_BuildValue("{sN}", "variants",
                      TUPLE(group->variants, group->variant_count, member_new)));
}

PyObject *duplicates_new(const pvdb_duplicates *duplicates)
{
    return TUPLE(duplicates->groups, duplicates->count, group_new);
}

/* A dict from each of the tuple's names to its number, or None without numbers. */
static PyObject *by_name_new(PyObject *names, const double *numbers)
{
    if (!numbers)
        return Py_NewRef(Py_None);
    PyObject *dict = PyDict_New();
    const Py_ssize_t count = PyTuple_Size(names);
    for (Py_ssize_t index = 0; dict && index < count; index++) {
        PyObject *const number = PyFloat_FromDouble(numbers[index]);
        if (!number || PyDict_SetItem(dict, PyTuple_GetItem(names, index), number) != 0)
            Py_CLEAR(dict);
        Py_XDECREF(number);
    }
    return dict;
}

static PyObject *match_new(const pvdb_match *match, PyObject *descriptors)
{
    PyObject *record =
        RECORD(Match, "NdNsIINN", text_new(match->name), match->distance, text_new(match->label),
               KIND_WORDS[match->kind], match->view, match->query_view, text_new(match->view_name),
               by_name_new(descriptors, match->descriptor_distances));
    const pvdb_part *const part = &match->part;
    if (record && part->number &&
        !set_attribute(record, part_key,
                       RECORD(Part, "IINN", part->number, part->copies,
                              TUPLE(part->centre, 3, number_new),
                              TUPLE(part->dimensions, 3, number_new))))
        Py_CLEAR(record);
    return with_extras(record, match->metadata, match->source, match->dimensions);
}

PyObject *results_new(const pvdb_results *results)
{
    PyObject *const names = TUPLE(results->descriptors, results->descriptor_count, listed_text_new);
    PyObject *matches = names ? PyList_New((Py_ssize_t)results->count) : NULL;
    for (size_t index = 0; matches && index < results->count; index++) {
        PyObject *const match = match_new(&results->matches[index], names);
        if (!match || PyList_SetItem(matches, (Py_ssize_t)index, match) != 0)
            Py_CLEAR(matches);
    }
    const pvdb_stats *const stats = &results->stats;
    PyObject *const all =
        matches ? Py_BuildValue(
                      "NzNNO", matches, results->measure ? MEASURE_WORDS[results->measure] : NULL,
                      by_name_new(names, results->weights),
                      RECORD(Stats, "KKKKd", wide(stats->objects), wide(stats->sketched),
                             wide(stats->compared), wide(stats->distances), stats->milliseconds),
                      truth(results->exact))
                : NULL;
    Py_XDECREF(names);
    return all;
}

static PyObject *corner_new(const void *item)
{
    return tuple_new(item, 2, sizeof(double), number_new);
}

static PyObject *candidate_new(const void *item)
{
    const pvdb_candidate *const one = item;
    return RECORD(Candidate, "NdNsNIININ", text_new(one->name), one->confidence,
                  text_new(one->label), KIND_WORDS[one->kind], metadata_new(one->metadata),
                  one->view, one->query_view, text_new(one->view_name), one->inliers,
                  one->located ? TUPLE(one->outline, 4, corner_new) : Py_NewRef(Py_None));
}

PyObject *identification_new(const pvdb_identification *identification)
{
    return Py_BuildValue("NO",
                         TUPLE(identification->candidates, identification->count, candidate_new),
                         truth(identification->match != NULL));
}

static PyObject *scores_new(const void *item)
{
    const pvdb_scores *const scores = item;
    const double *const of = scores->of;
    return RECORD(Scores, "KddddddN", wide(scores->queries), of[PVDB_SCORE_NN],
                  of[PVDB_SCORE_FIRST_TIER], of[PVDB_SCORE_SECOND_TIER], of[PVDB_SCORE_E],
                  of[PVDB_SCORE_DCG], of[PVDB_SCORE_AP11],
                  TUPLE(scores->curve, PVDB_CURVE_STEPS + 1, number_new));
}

/* A dict from each item of one tuple to that of the other. Takes over both. */
static PyObject *zipped(PyObject *keys, PyObject *values)
{
    PyObject *dict = keys && values ? PyDict_New() : NULL;
    for (Py_ssize_t index = 0; dict && index < PyTuple_Size(keys); index++)
        if (PyDict_SetItem(dict, PyTuple_GetItem(keys, index), PyTuple_GetItem(values, index)) != 0)
            Py_CLEAR(dict);
    Py_XDECREF(keys);
    Py_XDECREF(values);
    return dict;
}

PyObject *evaluation_new(const pvdb_evaluation *evaluation, PyObject *skipped)
{
    return RECORD(Evaluation, "NNN", scores_new(evaluation->overall),
                  zipped(TUPLE(evaluation->classes, evaluation->class_count, listed_text_new),
                         TUPLE(evaluation->by_class, evaluation->class_count, scores_new)),
                  skipped);
}

static PyObject *identify_scores_new(const void *item)
{
    const pvdb_identify_scores *const counts = item;
    return RECORD(IdentifyScores, "KKKKKKK", wide(counts->stored), wide(counts->top_1),
                  wide(counts->top_5), wide(counts->named), wide(counts->misnamed),
                  wide(counts->absent), wide(counts->absent_named));
}

PyObject *identify_evaluation_new(const pvdb_identify_evaluation *evaluation, PyObject *skipped)
{
    return RECORD(Evaluation, "NNN", identify_scores_new(&evaluation->overall),
                  zipped(TUPLE(evaluation->classes, evaluation->class_count, listed_text_new),
                         TUPLE(evaluation->by_class, evaluation->class_count, identify_scores_new)),
                  skipped);
}

static PyObject *note_new(const void *item)
{
    static const char *const words[] = {[PVDB_NOTE_OTHER] = "other",
                                        [PVDB_NOTE_HIDDEN] = "hidden",
                                        [PVDB_NOTE_TEXTURE] = "texture",
                                        [PVDB_NOTE_LINK] = "link",
                                        [PVDB_NOTE_UNMATCHED] = "unmatched",
                                        [PVDB_NOTE_UNSUPPORTED] = "unsupported",
                                        [PVDB_NOTE_UNREADABLE] = "unreadable",
                                        [PVDB_NOTE_REFUSED] = "refused",
                                        [PVDB_NOTE_UNLABELLED] = "unlabelled",
                                        [PVDB_NOTE_NO_METADATA] = "no-metadata",
                                        [PVDB_NOTE_UNUSED_LABEL] = "unused-label",
                                        [PVDB_NOTE_UNUSED_METADATA] = "unused-metadata",
                                        [PVDB_NOTE_UNUSED_COLUMN] = "unused-column",
                                        [PVDB_NOTE_TEXT_COLUMN] = "text-column"};
    const pvdb_note *const note = item;
    const bool known = (size_t)note->kind < sizeof words / sizeof *words;
    return RECORD(Note, "sNN", words[known ? note->kind : PVDB_NOTE_OTHER], text_new(note->subject),
                  text_new(note->message));
}

PyObject *notes_new(const pvdb_collection *collection)
{
    return TUPLE(collection->notes, collection->note_count, note_new);
}

static PyObject *step_new(const void *item)
{
    static const char *const words[] = {
        [PVDB_SYNC_ADDED] = "added",     [PVDB_SYNC_CHANGED] = "changed",
        [PVDB_SYNC_MOVED] = "moved",     [PVDB_SYNC_UPDATED] = "updated",
        [PVDB_SYNC_ADOPTED] = "adopted", [PVDB_SYNC_REMOVED] = "removed",
        [PVDB_SYNC_FAILED] = "failed"};
    const pvdb_sync_step *const step = item;
    return RECORD(SyncStep, "sNN", words[step->action], text_new(step->name),
                  text_new(step->detail));
}

PyObject *sync_report_new(const pvdb_sync_report *report)
{
    return RECORD(SyncReport, "NKN", TUPLE(report->steps, report->count, step_new),
                  wide(report->unchanged), notes_new(report->found));
}
