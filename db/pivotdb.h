/* pivotdb: an embeddable, persistent index that finds similar 3D objects, exactly.
 *
 * An object is a named set of views: photos, or renders of a mesh. Work goes in three steps:
 *
 *   1. pvdb_describe turns files or pixels into a description. It is the costly step, and it takes
 *      no lock.
 *   2. pvdb_object_add stores a description under a name, inside a write transaction.
 *   3. pvdb_search finds the stored objects nearest to a description, inside a snapshot.
 *
 * pvdb_add_many does steps 1 and 2 for many objects, on all cores.
 *
 * Caveats
 *   - A database is one file, beside a lock file "<path>-lock", on a local file system.
 *   - End snapshots promptly. Space that was freed after a snapshot began is not reused until it
 *     ends.
 *   - A handle does not survive fork(). Calls in the child fail; open the database again there.
 *
 * Conventions
 *   - The output comes first, and is NULL after a failure. pvdb_error_message says what failed.
 *   - A zeroed options struct, or NULL in its place, means the defaults. Start from `= {0}`, which
 *     also clears the reserved words into which the struct can grow.
 *   - Inputs are borrowed for the length of the call. Each *_free function accepts NULL.
 *   - Names, labels and tags are bytes. They need not be UTF-8, and they are ordered as by strcmp.
 *   - A database handle and a description may be used by many threads at once, a transaction by one
 *     at a time. Callbacks run on the calling thread.
 *   - The library never prints, exits or installs a signal handler. */
#ifndef PIVOTDB_H
#define PIVOTDB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define PVDB_VERSION "0.2.0"

/* Input past a limit is refused with PVDB_LIMIT. */
enum {
    PVDB_MAX_NAME = 4096,        /* bytes in the name of an object or a view */
    PVDB_MAX_LABEL = 1024,       /* bytes in a label or a tag */
    PVDB_MAX_TAGS = 1024,        /* tags of one object */
    PVDB_MAX_METADATA = 1 << 24, /* bytes of JSON of one object */
    PVDB_MAX_VIEWS = 4096,       /* views of one object or query */
    PVDB_MAX_PIVOTS = 64,        /* pivots of one object */
    PVDB_MAX_PIXELS = 1 << 28,   /* pixels in one image */
    PVDB_MAX_FILE = 2000000000,  /* bytes in one file */
    PVDB_MAX_TRIANGLES = 50000000,
    PVDB_MAX_VECTORS = 8,      /* named vectors of one database */
    PVDB_MAX_DIMENSIONS = 4096 /* values in one vector */
};

/* ---- Errors and long calls ---- */

typedef int32_t pvdb_status;
enum {
    PVDB_OK,
    PVDB_INVALID,      /* a wrong argument or option */
    PVDB_BAD_INPUT,    /* a file that is cut short, malformed or not what it should be */
    PVDB_UNSUPPORTED,  /* a format or feature that pivotdb does not have */
    PVDB_LIMIT,        /* input past a stated limit */
    PVDB_NOT_FOUND,    /* no such database, object or source */
    PVDB_EXISTS,       /* the name or path is taken */
    PVDB_INCOMPATIBLE, /* another format version, other descriptors or other framing */
    PVDB_DAMAGED,      /* not a database, or one that is cut short or changed */
    PVDB_BUSY,         /* in use elsewhere */
    PVDB_SYSTEM,       /* the operating system refused: no such file, no permission, a full disk */
    PVDB_NO_MEMORY,
    PVDB_CANCELLED
};

/* One line on the calling thread's last failure. Valid until the thread's next call. */
const char *pvdb_error_message(void);

/* How a long call runs. */
typedef struct {
    uint32_t threads; /* 0 for one on each processor */
    /* Called now and then. Return false to stop the call with PVDB_CANCELLED. */
    bool (*progress)(void *context, uint64_t done, uint64_t total);
    void *context;
} pvdb_work;

typedef struct {
    const uint8_t *data;
    size_t size;
} pvdb_bytes;

/* Frees bytes of which a function says that they are the caller's. */
void pvdb_bytes_free(pvdb_bytes *bytes);

/* ---- Databases ---- */

typedef struct pvdb pvdb;

typedef enum {
    PVDB_FRAME_OBJECT, /* cut the object out of its background and scale it to a standard size */
    PVDB_FRAME_NONE    /* describe the pixels as they are: reference MPEG-7 */
} pvdb_frame;

typedef enum {
    PVDB_SELECT_PIVOT,  /* from each cluster of views, the one that gives the best bounds */
    PVDB_SELECT_KMEANS, /* from each cluster of views, the one nearest its centre */
    PVDB_SELECT_CSS     /* views whose outlines differ in curvature scale space */
} pvdb_select;

/* How objects are described. A database keeps the settings that it was created with. */
typedef struct {
    /* Names joined by commas. A list with no view descriptor gets "csd,scd,cld,ehd" as well, and
     * one with no shape descriptor gets "depth". pvdb_identify needs "keypoints", which a list with
     * no view descriptor gets too. */
    const char *descriptors;
    pvdb_frame frame;
    pvdb_select select;
    uint32_t pivots; /* for each object; 0 for 5 */
    bool no_sources; /* keep descriptors only, not the files or pixels that they came from */
    /* The caller's own vectors, which every object then has for each of its views, as
     * "clip:512,points:3:l2": a name, the dimensions, and "cosine" (the default) or "l2". Cosine is
     * the Euclidean distance of the normalised vectors. NULL for none. */
    const char *vectors;
    /* A pretrained SigLIP 2 model that describes every view as well, as the descriptor "model": a
     * folder with the publisher's files, a name on the Hugging Face hub, or "siglip2" for
     * "google/siglip2-base-patch16-224". NULL for none. A name must be in the hub's cache already:
     * see pvdb_model_fetch. */
    const char *model;
    uint64_t reserved[2];
} pvdb_settings;

typedef enum {
    PVDB_OPEN_READ,   /* needs no permission to write */
    PVDB_OPEN_WRITE,  /* an existing database */
    PVDB_OPEN_CREATE, /* creates the database if there is none */
    PVDB_OPEN_NEW     /* creates it, or fails with PVDB_EXISTS */
} pvdb_open_mode;

/* Takes the same time at any size. `settings` matter only if the database is created. */
pvdb_status pvdb_open(pvdb **out, const char *path, pvdb_open_mode mode,
                      const pvdb_settings *settings);

/* The same, but while it waits for a lock it calls `work->progress` now and then, which may cancel.
 */
pvdb_status pvdb_open_with(pvdb **out, const char *path, pvdb_open_mode mode,
                           const pvdb_settings *settings, const pvdb_work *work);

/* The handle's transactions must have ended. Accepts NULL. */
void pvdb_close(pvdb *db);

/* ---- Transactions ---- */

typedef struct pvdb_txn pvdb_txn;

/* A snapshot of the last commit. It never waits for a writer, nor a writer for it, unless this
 * process may not write to the lock file. */
pvdb_status pvdb_read_begin(pvdb_txn **out, pvdb *db);

/* Waits until no other thread or process is writing. The transaction sees its own changes, and
 * belongs to the thread that began it. A change that is refused (PVDB_INVALID, PVDB_LIMIT,
 * PVDB_NOT_FOUND, PVDB_EXISTS, PVDB_INCOMPATIBLE) leaves it as it was. Any other failure may leave
 * it unable to commit; no change is ever committed in part. */
pvdb_status pvdb_write_begin(pvdb_txn **out, pvdb *db);

/* The same two, but while they wait they call `work->progress` now and then, which may cancel. */
pvdb_status pvdb_read_begin_with(pvdb_txn **out, pvdb *db, const pvdb_work *work);
pvdb_status pvdb_write_begin_with(pvdb_txn **out, pvdb *db, const pvdb_work *work);

/* Makes all changes durable, or none. Ends the transaction either way, unless it is another
 * thread's write transaction: that is refused, and stays with its thread. */
pvdb_status pvdb_txn_commit(pvdb_txn *txn);

/* Ends a snapshot, or a write transaction without its changes. Accepts NULL. */
void pvdb_txn_end(pvdb_txn *txn);

typedef struct {
    const char *name;
    uint32_t version;     /* of the extractor that made the stored values */
    bool shape;           /* it describes a whole mesh, not one view */
    uint32_t scale_count; /* 1, or one for each level of a multiresolution descriptor */
    const double *scales; /* what its distance is divided by */
    const double *means;  /* its mean distance as pvdb_calibrate found it; 0 before that */
    uint32_t dimensions;  /* of a vector; 0 for any other descriptor */
    const char *metric;   /* of a vector, "cosine" or "l2"; NULL for any other descriptor */
} pvdb_descriptor_info;

typedef struct {
    uint32_t format;
    pvdb_settings settings; /* with the defaults filled in */
    const pvdb_descriptor_info *descriptors;
    size_t descriptor_count;
    /* Equal for two databases exactly when their distances can be compared. */
    uint64_t fingerprint;
    uint64_t photo_objects, mesh_objects, views, sources;
    uint64_t file_bytes, used_bytes; /* the difference is free for later changes */
    uint64_t vector_objects;
    const char *model_id; /* identifies the model's weights, as 32 hex digits; NULL without one */
} pvdb_info;

pvdb_status pvdb_info_get(pvdb_info **out, pvdb_txn *txn);
void pvdb_info_free(pvdb_info *info);

/* ---- Descriptions ---- */

/* What an object was made from. The first and PVDB_KIND_ANY are for query options. */
typedef enum {
    PVDB_KIND_DEFAULT,
    PVDB_KIND_PHOTO,
    PVDB_KIND_MESH,
    PVDB_KIND_ANY,
    PVDB_KIND_VECTORS /* the caller's vectors alone */
} pvdb_kind;

typedef struct {
    const uint8_t *data; /* 8 bits a channel, top row first */
    uint32_t width, height;
    uint32_t channels; /* 1 grey, 2 grey and alpha, 3 RGB, 4 RGB and alpha */
    size_t stride;     /* bytes from one row to the next; 0 if the rows have no padding */
} pvdb_pixels;

typedef struct {
    const float *positions;  /* x, y and z of each vertex */
    const uint8_t *colours;  /* R, G and B of each vertex, or NULL */
    const uint32_t *indices; /* three vertex numbers for each triangle */
    uint32_t vertex_count, triangle_count;
} pvdb_triangles;

/* One of the database's named vectors for the views of one object. Values are finite and at most
 * 1e35 in size, and under cosine no row is all zeroes. */
typedef struct {
    const float *values; /* row after row */
    uint32_t rows;       /* one for each view, or a single one that stands for all views */
    uint32_t dimensions;
} pvdb_vectors;

/* One picture, one mesh or one array of vectors. Set one of `path`, `bytes`, `pixels`, `triangles`
 * and `vectors`. A file's content tells its format; an array may be a NumPy .npy file. */
typedef struct {
    const char *path;
    pvdb_bytes bytes; /* a file's contents */
    const pvdb_pixels *pixels;
    const pvdb_triangles *triangles;
    /* What the view is called; by default the last part of `path`. For a mesh in `bytes`, its
     * extension hints at the format. For an array, which of the database's vectors it is, with or
     * without ".npy"; any name will do if there is only one. */
    const char *name;
    /* A mesh at `path` may refer only to files below this folder; by default, its own. */
    const char *root;
    const pvdb_vectors *vectors;
} pvdb_input;

/* The descriptors and pivots of one object or query. It never changes, and it belongs to no
 * database: it serves any that has the same descriptors and framing. */
typedef struct pvdb_description pvdb_description;

/* Describes one object as `db` would store it: its pictures or its mesh, if it has any, and an
 * array for each of the database's vectors. A query may leave arrays out. */
pvdb_status pvdb_describe(pvdb_description **out, pvdb *db, const pvdb_input *inputs, size_t count,
                          const pvdb_work *work);

/* The same without a database. */
pvdb_status pvdb_describe_with(pvdb_description **out, const pvdb_settings *settings,
                               const pvdb_input *inputs, size_t count, const pvdb_work *work);

/* What a description will be used for. Each leaves out the work that only the others need. */
typedef enum {
    PVDB_PURPOSE_ADD,     /* as pvdb_describe; it also serves the other two */
    PVDB_PURPOSE_SEARCH,  /* no keypoints and no parts, which adding needs */
    PVDB_PURPOSE_IDENTIFY /* more keypoints than are stored, to find an object amid clutter */
} pvdb_purpose;

/* As pvdb_describe, or if `db` is NULL as pvdb_describe_with and `settings`. */
pvdb_status pvdb_describe_for(pvdb_description **out, pvdb_purpose purpose, pvdb *db,
                              const pvdb_settings *settings, const pvdb_input *inputs, size_t count,
                              const pvdb_work *work);

/* The description of a stored object, without its sources. A search with it leaves that name out of
 * the results. */
pvdb_status pvdb_description_load(pvdb_description **out, pvdb_txn *txn, const char *name);

/* The same for one view of a stored object, as a query of one picture that leaves nothing out. */
pvdb_status pvdb_description_load_view(pvdb_description **out, pvdb_txn *txn, const char *name,
                                       uint32_t view);

void pvdb_description_free(pvdb_description *description);

pvdb_kind pvdb_description_kind(const pvdb_description *description);
uint32_t pvdb_description_views(const pvdb_description *description);

/* Whether framing found no plain background in one of the pictures, so that pvdb_identify will
 * serve better than pvdb_search. False for a description that was loaded or decoded. */
bool pvdb_description_is_cluttered(const pvdb_description *description);

/* One view's values of the descriptor with this name, in the order of its specification. */
enum { PVDB_MAX_VALUES = 1024 };
pvdb_status pvdb_description_values(int32_t out[PVDB_MAX_VALUES], size_t *count,
                                    const pvdb_description *description, uint32_t view,
                                    const char *name);

/* The vectors with this name as they were given, a row for each view, or those of "model". `name`
 * may be NULL if there is only one. They are the caller's. */
pvdb_status pvdb_description_vectors(pvdb_vectors **out, const pvdb_description *description,
                                     const char *name);
void pvdb_vectors_free(pvdb_vectors *vectors);

/* A view as a PNG or JPEG file, valid as long as the description. PVDB_NOT_FOUND if it holds no
 * sources. */
pvdb_status pvdb_description_source(pvdb_bytes *out, const pvdb_description *description,
                                    uint32_t view);

/* A description as bytes, to send to another machine. They are the caller's. Decoding checks all
 * that it reads, so the bytes need not be trusted. */
pvdb_status pvdb_description_encode(pvdb_bytes *out, const pvdb_description *description,
                                    bool with_sources);
pvdb_status pvdb_description_decode(pvdb_description **out, pvdb_bytes encoded);

/* ---- Pretrained models ---- */

/* Makes a model, named as in pvdb_settings, ready for use. A name that is not in the hub's cache is
 * downloaded there and its checksums are tested; a download that was cut short is resumed. Progress
 * counts bytes, and is not called if there is nothing to download. This is the only call that uses
 * the network. It honours HF_HOME, HF_HUB_CACHE, HF_ENDPOINT, HF_TOKEN and HF_HUB_OFFLINE.
 *
 * A database loads its model only when a call needs a new vector. That call fails with
 * PVDB_NOT_FOUND if the model is gone, and with PVDB_INCOMPATIBLE if its weights are others. */
pvdb_status pvdb_model_fetch(const char *model, const pvdb_work *work);

/* Describes a few words of UTF-8, in any language, as a query for pvdb_search. By default it ranks
 * photographed objects and meshes together. The description is of PVDB_KIND_VECTORS and has one
 * view; it can be encoded, but not added. PVDB_INCOMPATIBLE if there is no model. */
pvdb_status pvdb_describe_text(pvdb_description **out, pvdb *db, const char *text,
                               const pvdb_work *work);

/* The same without a database. */
pvdb_status pvdb_describe_text_with(pvdb_description **out, const pvdb_settings *settings,
                                    const char *text, const pvdb_work *work);

/* ---- Changing objects ---- */

typedef enum {
    PVDB_ADD_NEW,     /* other content under a taken name is PVDB_EXISTS */
    PVDB_ADD_REPLACE, /* the new views take the place of the old */
    PVDB_ADD_APPEND   /* the views that the object does not have yet join it */
} pvdb_add_mode;

/* A member that is NULL keeps what the object has. "" and an empty list of tags clear it. */
typedef struct {
    const char *label;
    const char *const *tags;
    size_t tag_count;
    const char *metadata; /* JSON */
    /* Where the object came from, for pvdb_sync: the absolute paths of its file or folder, and of
     * the folder that was added. Unlike the others, they do not outlive a replacement. */
    const char *source, *folder;
} pvdb_attributes;

typedef struct {
    pvdb_add_mode mode;
    pvdb_attributes attributes;
    uint64_t reserved[4];
} pvdb_add_options;

typedef enum {
    PVDB_ADDED,
    PVDB_REPLACED,
    PVDB_APPENDED,
    PVDB_UPDATED,  /* the same content, with a new label, tags or metadata */
    PVDB_UNCHANGED /* all of it was there already */
} pvdb_change;

typedef struct {
    pvdb_change change;
    uint32_t views; /* how many were stored by this call */
    /* Another object with the same content, or NULL. Valid until the transaction's next change. */
    const char *same_as;
} pvdb_outcome;

/* `out` may be NULL. Repeating a call changes nothing. */
pvdb_status pvdb_object_add(pvdb_outcome *out, pvdb_txn *txn, const char *name,
                            const pvdb_description *description, const pvdb_add_options *options);

/* Changes a label, tags or metadata alone. */
pvdb_status pvdb_object_update(pvdb_txn *txn, const char *name, const pvdb_attributes *changes);

pvdb_status pvdb_object_remove(pvdb_txn *txn, const char *name);

/* Fails with PVDB_EXISTS if another object has the new name. */
pvdb_status pvdb_object_rename(pvdb_txn *txn, const char *name, const char *new_name);

/* Removes one view of an object that has others and is no mesh. Later views move up by one, and the
 * pivots are selected again. */
pvdb_status pvdb_object_remove_view(pvdb_txn *txn, const char *name, uint32_t view);

typedef struct {
    const char *name;
    const pvdb_input *inputs;
    size_t input_count;
    pvdb_add_options options;
} pvdb_addition;

typedef struct {
    pvdb_work work; /* progress counts inputs; `work.context` is also passed to `report` */
    /* Called for each addition, in order, once it is durable or has failed. `outcome` is NULL and
     * `message` is set if it failed. */
    void (*report)(void *context, size_t index, const pvdb_outcome *outcome, pvdb_status status,
                   const char *message);
    /* Report what each addition would do to the database as it is, and change nothing. */
    bool dry_run;
    uint64_t reserved[4];
} pvdb_bulk_options;

/* Describes and adds many objects, in bounded memory, committing as it goes. Content that is
 * already stored under its name is not described again. A bad input fails its own object only: the
 * call goes on, and in the end returns the first such failure. It stops at once if the database
 * itself fails or the call is cancelled; what was reported as durable stays. */
pvdb_status pvdb_add_many(pvdb *db, const pvdb_addition *additions, size_t count,
                          const pvdb_bulk_options *options);

/* ---- Folders ---- */

/* How files become named objects, by the rules of `pivotdb add` in docs/cli.md. */
typedef struct {
    /* Set at most one of these three. With none, the pictures in one folder are one object. */
    const char *name;  /* all files are one object of this name */
    const char *group; /* a Perl-compatible pattern; its first capture in a file name is the name */
    bool each;         /* every picture is an object of its own */
    /* The files are queries, not objects to store. They keep their order, names may repeat, and a
     * file that cannot be read is listed too, so that describing it tells why. */
    bool queries;

    pvdb_add_options add;     /* of every object */
    bool label_by_folder;     /* label each object with the name of its parent folder */
    const char *labels;       /* the path of a CSV or Princeton .cla file of labels */
    const char *metadata_csv; /* the path of a CSV file whose columns become metadata */
    const char *vectors;      /* as in pvdb_settings; used only without a database */
    pvdb_work work;           /* progress counts files, and its total is 0 */
    uint64_t reserved[8];
} pvdb_collect_options;

typedef enum {
    /* Files that were passed over. The subject is the path. */
    PVDB_NOTE_OTHER,       /* neither a picture, a mesh nor an array */
    PVDB_NOTE_HIDDEN,      /* hidden, or made by the system */
    PVDB_NOTE_TEXTURE,     /* a mesh's texture or thumbnail */
    PVDB_NOTE_LINK,        /* a loop, or a second way to a folder */
    PVDB_NOTE_UNMATCHED,   /* a picture that `group` does not match */
    PVDB_NOTE_UNSUPPORTED, /* an error: a picture in a format that is not read */
    PVDB_NOTE_UNREADABLE,  /* an error: a file or folder that cannot be read */
    /* The subject is an object's name. */
    PVDB_NOTE_REFUSED,     /* an error: the object is left out */
    PVDB_NOTE_UNLABELLED,  /* `labels` has no row for it */
    PVDB_NOTE_NO_METADATA, /* `metadata_csv` has no row for it */
    /* The subject is a name or a column's title in one of those files. */
    PVDB_NOTE_UNUSED_LABEL,
    PVDB_NOTE_UNUSED_METADATA,
    PVDB_NOTE_UNUSED_COLUMN, /* of `labels` */
    PVDB_NOTE_TEXT_COLUMN    /* of `metadata_csv`: it holds numbers, and still stays text */
} pvdb_note_kind;

typedef struct {
    pvdb_note_kind kind;
    const char *subject;
    /* A whole line for an error. Otherwise the cause or what the file is, or NULL. */
    const char *message;
} pvdb_note;

typedef struct {
    const pvdb_addition *additions; /* in the order of their names, numbers counting as numbers */
    size_t count;
    const pvdb_note *notes;
    size_t note_count;
    size_t errors;    /* among the notes */
    const char *hint; /* advice if the grouping looks unintended, or NULL */
} pvdb_collection;

/* Finds the objects in files and folders. `db` is the database that they are meant for, or NULL if
 * there is none yet. A bad file gives a note, not a failure. With PVDB_ADD_REPLACE, an object that
 * cannot be read whole is refused. An array from a .npz file is an input of `bytes`, with that
 * file's path as its `root`. The collection owns all that it points to. */
pvdb_status pvdb_collect(pvdb_collection **out, pvdb *db, const char *const *paths, size_t count,
                         const pvdb_collect_options *options);
void pvdb_collection_free(pvdb_collection *collection);

/* pvdb_add_many for a collection. It also remembers, for pvdb_sync, how each folder was grouped. */
pvdb_status pvdb_collection_add(pvdb *db, const pvdb_collection *collection,
                                const pvdb_bulk_options *options);

/* Describes the inputs of each of `objects`, on all cores. One that fails leaves NULL in `out` and
 * is passed to `failed`, with `work->context`; the call itself fails only if it is cancelled or
 * memory runs out. Progress counts objects. */
pvdb_status pvdb_describe_many(pvdb_description **out, pvdb_purpose purpose, pvdb *db,
                               const pvdb_addition *objects, size_t count,
                               void (*failed)(void *context, size_t index, pvdb_status status,
                                              const char *message),
                               const pvdb_work *work);

typedef enum {
    PVDB_SYNC_ADDED,
    PVDB_SYNC_CHANGED, /* its views were replaced */
    PVDB_SYNC_MOVED,   /* it has a new name, and keeps its label, tags and metadata */
    PVDB_SYNC_UPDATED, /* it has a new label, tags, metadata or names of views */
    PVDB_SYNC_ADOPTED, /* it had no source, and its name and content match */
    PVDB_SYNC_REMOVED,
    PVDB_SYNC_FAILED /* it stays as it was */
} pvdb_sync_action;

typedef struct {
    pvdb_sync_action action;
    const char *name;
    const char *detail; /* the old name of a moved object, the cause of a failure, or NULL */
} pvdb_sync_step;

typedef struct {
    /* With no `name`, `group` or `each`, the grouping is the one remembered for the folder.
     * `add.mode` is not used. */
    pvdb_collect_options collect;
    bool by_folder; /* group pictures by their folders, whatever was remembered */
    bool dry_run;   /* report the steps, and change nothing */
    bool force;     /* go ahead even if most of the folder's objects would be removed */
    uint64_t reserved[4];
} pvdb_sync_options;

typedef struct {
    const pvdb_sync_step *steps;
    size_t count;
    uint64_t unchanged;
    const pvdb_collection *found; /* for its notes and its hint */
} pvdb_sync_report;

/* Makes the objects that came from a folder match it, and touches no others. It reads only files
 * that are new or changed, and commits as it goes, so a call that was stopped can be repeated. A
 * bad file is a failed step, not a failed call. Fails with PVDB_LIMIT, and changes nothing, if more
 * than half of the objects would be removed. */
pvdb_status pvdb_sync(pvdb_sync_report **out, pvdb *db, const char *folder,
                      const pvdb_sync_options *options);
void pvdb_sync_report_free(pvdb_sync_report *report);

/* ---- Reading objects ---- */

typedef struct {
    uint8_t bytes[16];
} pvdb_content_id;

typedef struct {
    const char *name;
    int32_t pivot; /* its place among the pivots, from 0; -1 if it is none */
} pvdb_view;

/* In the units of the mesh's file. */
typedef struct {
    const char *file_name;
    double extent[3]; /* of the bounding box along the file's axes */
    double area;
    double radius;     /* root mean square distance of the surface from its centroid */
    double handedness; /* negated by mirroring; 0 for a shape that is its own mirror image */
    uint32_t vertex_count, triangle_count;
} pvdb_mesh;

typedef struct {
    const char *name;
    const char *label; /* NULL if it has none */
    const char *const *tags;
    size_t tag_count;
    const char *metadata; /* NULL if it has none */
    pvdb_kind kind;
    pvdb_content_id content; /* equal for objects that were made from the same bytes */
    const pvdb_view *views;
    uint32_t view_count, pivot_count;
    const pvdb_mesh *mesh;       /* NULL for any other kind */
    double dimensions[3];        /* a mesh's length, width and height, largest first; otherwise 0 */
    const char *source, *folder; /* as in pvdb_attributes; NULL if unknown */
} pvdb_object;

pvdb_status pvdb_object_get(pvdb_object **out, pvdb_txn *txn, const char *name);
void pvdb_object_free(pvdb_object *object);

/* Visits in order the objects whose names start with `prefix` (NULL for all), until `visit` returns
 * false. An object is valid during its visit. Names that agree in their first 495 bytes come in no
 * particular order among themselves. */
pvdb_status pvdb_object_list(pvdb_txn *txn, const char *prefix,
                             bool (*visit)(void *context, const pvdb_object *object),
                             void *context);

/* The same from the first object that comes after the name `after`, which need not exist; NULL
 * starts at the first. A caller that may stall lists a page at a time, each in its own snapshot. */
pvdb_status pvdb_object_list_after(pvdb_txn *txn, const char *prefix, const char *after,
                                   bool (*visit)(void *context, const pvdb_object *object),
                                   void *context);

/* The file that a view was made from (a PNG for raw pixels, a JPEG for a render), or with
 * PVDB_SOURCE_MESH the mesh's file. Valid until the transaction ends or changes. */
#define PVDB_SOURCE_MESH UINT32_MAX
pvdb_status pvdb_object_source(pvdb_bytes *out, pvdb_txn *txn, const char *name, uint32_t view);

/* A mesh's triangles as they were given or read, which need no other file. They are kept with the
 * sources, and are the caller's. */
pvdb_status pvdb_object_triangles(pvdb_triangles **out, pvdb_txn *txn, const char *name);
void pvdb_triangles_free(pvdb_triangles *triangles);

/* The mean of the pivots' lower bound over all pairs of the object's views, as a share of their
 * mean distance: 1 if the bound is always exact. */
pvdb_status pvdb_object_pruning_power(double *out, pvdb_txn *txn, const char *name);

/* ---- Searching ---- */

/* How an object's distance follows from each view's distance to the nearest on the other side. */
typedef enum {
    PVDB_MEASURE_DEFAULT,   /* Hausdorff for a stored object or a mesh, else the mean */
    PVDB_MEASURE_HAUSDORFF, /* the greatest, in both directions */
    PVDB_MEASURE_DIRECTED,  /* the greatest over the query's views */
    PVDB_MEASURE_MEAN       /* the mean over the query's views */
} pvdb_measure;

/* Weights for each query from its purity under each descriptor: the largest number of its nearest
 * `adaptive_depth` objects that share a label. */
typedef enum {
    PVDB_ADAPTIVE_NONE,
    PVDB_ADAPTIVE_PURITY,     /* purity - 1 */
    PVDB_ADAPTIVE_PURITY_STAR /* purity to the power `adaptive_power` */
} pvdb_adaptive;

/* Ways to switch off pruning, for measurements. The answer is the same. */
enum {
    PVDB_NO_SKETCHES = 1,
    PVDB_NO_PIVOTS = 2,
    PVDB_SCAN = 4 /* compute every distance: the oracle */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is part of the ABI */
typedef struct {
    uint64_t k;    /* 0 for 10, or with a radius for everything within it */
    double radius; /* inclusive */
    bool has_radius;
    /* Compare the selected views alone: those of the stored objects, and those of the query if it
     * is a stored object or a mesh. */
    bool pivots_only;
    bool by_view;         /* rank stored views, each by its distance to the query's nearest view */
    pvdb_measure measure; /* by default the mean also for a mesh, if a model has a weight */
    /* As "csd=1,ehd=2". Descriptors left out weigh 0, and the weights are scaled to sum to 1. By
     * default the query's vectors weigh the same as each shape descriptor between meshes, and
     * otherwise as each view descriptor. A model outweighs the rest; see docs/model.md. */
    const char *weights;

    const char *label;       /* only objects with this label */
    const char *const *tags; /* only objects with all of these tags */
    size_t tag_count;
    bool labelled_only;
    pvdb_kind kind; /* by default the query's own, or any for a query of vectors alone */

    pvdb_adaptive adaptive;
    uint32_t adaptive_depth; /* 0 for the default */
    double adaptive_power;   /* 0 for the default */
    bool rerank;             /* refine the ranking from neighbourhoods in the collection */

    bool brief; /* skip the best view and the distance per descriptor */
    uint32_t pruning;
    pvdb_work work;
    /* Only objects for which this is true, as "price < 20 and label in ('cup', 'mug')"; see
     * docs/filters.md. A mistake in it is PVDB_INVALID, and the message shows the place. */
    const char *where;
    /* Below 1, the search gives up being exact: it reads only as much as finds this share of the
     * true nearest, on average over queries. The distances are still true. 0 means exact. */
    double recall;
    /* These two are for a mesh among meshes, are always exact, and by default weigh the shape
     * descriptors alone. With `parts`, an object is as near as the nearest of itself and its
     * bodies. `same_size` adds the difference in size to the distance: 1.39 for a factor of 2. See
     * docs/meshes.md. */
    bool parts, same_size;
    uint64_t reserved[5];
} pvdb_query_options;

/* One of the distinct bodies of a mesh, in the mesh's units. */
typedef struct {
    uint32_t number;      /* from 1; 0 stands for the whole mesh, and the rest is then 0 too */
    uint32_t copies;      /* how many of it the mesh holds */
    double centre[3];     /* where one of those lies */
    double dimensions[3]; /* of that one, largest first */
} pvdb_part;

typedef struct {
    const char *name;
    const char *label; /* NULL if it has none */
    pvdb_kind kind;
    double distance;
    /* The closest pair of views. `view_name` is NULL if the search was brief. */
    uint32_t view, query_view;
    const char *view_name;
    /* For each of the results' descriptors, in its own units: the distance between that pair of
     * views, or between the shapes. NULL if the search was brief. */
    const double *descriptor_distances;
    const char *metadata; /* JSON, or NULL if it has none */
    double dimensions[3]; /* as in pvdb_object */
    const char *source;   /* likewise */
    pvdb_part part;       /* the body that matched, in a search with `parts` */
} pvdb_match;

typedef struct {
    uint64_t objects;   /* in the collection that was searched */
    uint64_t sketched;  /* objects that their summary did not rule out */
    uint64_t compared;  /* objects that their sketches did not rule out */
    uint64_t distances; /* full distances computed, those to pivots included */
    double milliseconds;
} pvdb_stats;

typedef struct {
    const pvdb_match *matches; /* nearest first; ties go by name */
    size_t count;
    pvdb_measure measure;           /* PVDB_MEASURE_DEFAULT if views were ranked */
    const char *const *descriptors; /* those with a weight */
    const double *weights;
    size_t descriptor_count;
    pvdb_stats stats;
    bool exact; /* false if a recall below 1 was asked for */
} pvdb_results;

/* Without `recall`, the answer is exact: it does not depend on pruning, threads, instruction set or
 * the order in which objects were added. The results outlive the transaction. */
pvdb_status pvdb_search(pvdb_results **out, pvdb_txn *txn, const pvdb_description *description,
                        const pvdb_query_options *options);

/* Gives out[i] what pvdb_search gives for queries[i], sharing passes over the index among them. */
pvdb_status pvdb_search_batch(pvdb_results **out, pvdb_txn *txn,
                              const pvdb_description *const *queries, size_t count,
                              const pvdb_query_options *options);

void pvdb_results_free(pvdb_results *results);

/* As pvdb_object_list, for the objects that pass the options' filters: `where`, `label`, `tags`,
 * `labelled_only` and `kind`, which is any by default. */
pvdb_status pvdb_object_select(pvdb_txn *txn, const char *prefix, const pvdb_query_options *options,
                               bool (*visit)(void *context, const pvdb_object *object),
                               void *context);

/* The same from the first object that comes after the name `after`, as pvdb_object_list_after. */
pvdb_status pvdb_object_select_after(pvdb_txn *txn, const char *prefix, const char *after,
                                     const pvdb_query_options *options,
                                     bool (*visit)(void *context, const pvdb_object *object),
                                     void *context);

/* PVDB_NOT_FOUND, with a message that lists the fields there are, if the expression names a field
 * that no object has. A search takes such a field for null, so this explains an empty answer. */
pvdb_status pvdb_where_check(pvdb_txn *txn, const char *where);

/* ---- Query options by name ---- */

/* One table names the members of pvdb_query_options, for programs that take options from their
 * users: as words of a command line, keyword arguments or the parameters of a URL. */

/* The calls that take query options, as bits. */
enum {
    PVDB_FOR_SEARCH = 1,
    PVDB_FOR_DUPLICATES = 2,
    PVDB_FOR_EVALUATE = 4,
    PVDB_FOR_IDENTIFY = 8,
    PVDB_FOR_SELECT = 16
};

typedef enum {
    PVDB_OPTION_FLAG,   /* as text: "", true, yes, on or 1; false, no, off or 0 */
    PVDB_OPTION_COUNT,  /* a whole number from 1 */
    PVDB_OPTION_NUMBER, /* a number that is not negative */
    PVDB_OPTION_CHOICE, /* one of the words in `value`, which reads "a|b|c" */
    PVDB_OPTION_TEXT,
    PVDB_OPTION_LIST /* any number of texts */
} pvdb_option_type;

typedef struct {
    const char *name; /* as on the command line, without dashes in front */
    pvdb_option_type type;
    uint32_t calls;    /* the PVDB_FOR_* that take it */
    const char *group; /* its heading in a manual; the rows of a group are adjacent */
    const char *value; /* what a manual calls its value; NULL for a flag */
    const char *help;  /* NULL for another spelling of an option, which manuals leave out */
} pvdb_option;

/* The rows in turn, and NULL after the last. Rows for different calls may share a name. */
const pvdb_option *pvdb_option_at(size_t index);

/* The row of an option that `call` takes, or PVDB_NOT_FOUND. Here and below, dashes in front of
 * `name` are ignored and '_' stands for '-'. Messages spell the name as it was given. */
pvdb_status pvdb_option_find(const pvdb_option **out, uint32_t call, const char *name);

/* Set one option: of any type but a list from text, a flag, count or number from a number, and a
 * list from all its items. Texts are not copied, so they must last as long as `options`. A wrong
 * value is PVDB_INVALID, and changes nothing. */
pvdb_status pvdb_option_set(pvdb_query_options *options, uint32_t call, const char *name,
                            const char *text);
pvdb_status pvdb_option_set_number(pvdb_query_options *options, uint32_t call, const char *name,
                                   double number);
pvdb_status pvdb_option_set_list(pvdb_query_options *options, uint32_t call, const char *name,
                                 const char *const *items, size_t count);

/* Refuses, without a database, options that every call would refuse, and also those that the others
 * leave without effect, such as `adaptive_depth` without `adaptive`. */
pvdb_status pvdb_options_check(const pvdb_query_options *options);

/* ---- Identifying ---- */

typedef struct {
    const char *name;
    const char *label;    /* NULL if it has none */
    const char *metadata; /* NULL if it has none */
    pvdb_kind kind;
    double confidence; /* the probability that the pictures show this object */
    double score;      /* all the evidence in one number, by which candidates are ranked */

    /* The stored view and the query's picture that agree best. */
    uint32_t view, query_view;
    const char *view_name;
    uint32_t inliers;  /* matched keypoints that one geometric transform explains */
    double agreement;  /* of the two pictures under that transform, from 0 to 1 */
    double distance;   /* by the view descriptors, as pvdb_search measures; NAN if not measured */
    double similarity; /* the cosine by the database's model; NAN without one */

    /* Where the stored view lies in the upright picture: x and y of its top left, top right, bottom
     * right and bottom left corners, as shares of the picture's width and height. They may lie
     * outside the picture. Set only if `located`. */
    bool located;
    double outline[4][2];
} pvdb_candidate;

typedef struct {
    const pvdb_candidate *match;      /* the first candidate, or NULL for "not in the database" */
    const pvdb_candidate *candidates; /* best first, also without a match; ties go by name */
    size_t count;
    uint64_t postings, verified; /* index entries that were read, and views that were verified */
    double milliseconds;
} pvdb_identification;

/* Tells which stored object the description's pictures show, all taken together. Of the options it
 * uses `k` (0 for 5), the filters and `work`; `kind` is any by default. As with pvdb_search, a
 * stored object's description leaves that name out. Fails with PVDB_INCOMPATIBLE, naming the
 * remedy, if the database has no keypoints. The answer outlives the transaction. */
pvdb_status pvdb_identify(pvdb_identification **out, pvdb_txn *txn,
                          const pvdb_description *pictures, const pvdb_query_options *options);

/* Gives out[i] what pvdb_identify gives for queries[i], on all cores. */
pvdb_status pvdb_identify_batch(pvdb_identification **out, pvdb_txn *txn,
                                const pvdb_description *const *queries, size_t count,
                                const pvdb_query_options *options);

void pvdb_identification_free(pvdb_identification *identification);

/* Merges the answers of shards. Ask each for at least PVDB_RIVALS candidates, sort all by falling
 * score and then by name, and pass their scores. Sets each one's confidence, and returns whether
 * the first is a match. */
enum { PVDB_RIVALS = 8 };
bool pvdb_confidences(double *out, const double *scores, size_t count);

/* ---- Duplicates ---- */

#define PVDB_PHOTO_RADIUS 0.5 /* radii that suit look-alikes; docs/duplicates.md measures them */
#define PVDB_MESH_RADIUS 0.15

typedef struct {
    const char *name;
    pvdb_kind kind;
    size_t same_as; /* the place of the list's first entry with the same bytes; maybe its own */
    /* The rest is against the group's first member. `scale` is a ratio of sizes for meshes, and of
     * resolutions for confirmed pictures. */
    double distance, scale;
    bool mirrored;
    bool turned, cropped, framed, marked; /* of confirmed pictures; a mark is a watermark */
    bool changed;                         /* of a variant: its shape differs, */
    double deviation;                     /* by at most this, in its own units */
} pvdb_duplicate;

typedef struct {
    /* The best copy, or with a radius the first name, and then the others in the order of their
     * names. Two or more, or one that has variants. */
    const pvdb_duplicate *members;
    size_t count;
    /* Meshes that are no copies: they are mirrored, scaled or slightly changed. By name. */
    const pvdb_duplicate *variants;
    size_t variant_count;
} pvdb_duplicate_group;

typedef struct {
    const pvdb_duplicate_group *groups; /* in the order of their first names */
    size_t count;
    uint64_t objects, distances;      /* that took part, and that the searches computed in full */
    double photo_radius, mesh_radius; /* the radius that was given, or 0 */
    bool confirmed;                   /* none was given */
} pvdb_duplicates;

/* Groups the copies among the objects that pass the options' filters. Each member is confirmed
 * against the group's first, on pixels or surfaces; a few copies may be missed. A file that was
 * added by two paths, or again after a move, counts once, which this looks at the disk to tell.
 *
 * With a radius, it groups look-alikes instead, exactly: two share a group if a chain of steps
 * within the radius joins them. Either way the measure must be Hausdorff's, with fixed weights, no
 * `k` and no re-ranking. The groups outlive the transaction. */
pvdb_status pvdb_duplicates_find(pvdb_duplicates **out, pvdb_txn *txn,
                                 const pvdb_query_options *options);
void pvdb_duplicates_free(pvdb_duplicates *duplicates);

/* ---- Evaluation ---- */

/* The scores of the Princeton Shape Benchmark, which docs/cli.md defines. */
enum {
    PVDB_SCORE_NN,
    PVDB_SCORE_FIRST_TIER,
    PVDB_SCORE_SECOND_TIER,
    PVDB_SCORE_E,
    PVDB_SCORE_DCG,
    PVDB_SCORE_AP11,
    PVDB_SCORE_COUNT
};
enum { PVDB_CURVE_STEPS = 20 };

/* Means over `queries` rankings, as fractions of 1. All are 0 if there was none. */
typedef struct {
    uint64_t queries;
    double of[PVDB_SCORE_COUNT];
    /* Point i is the best precision at a recall of i / PVDB_CURVE_STEPS or more. */
    double curve[PVDB_CURVE_STEPS + 1];
} pvdb_scores;

typedef struct {
    /* The searches to compare; none means one with the defaults. The first one's filters and
     * `by_view` hold for all. Each labelled object asks for the others with its label, or with
     * `by_view` each stored view for the other views of its object. */
    const pvdb_query_options *settings;
    size_t setting_count;
    /* Or each input of these asks for the stored object that has its addition's name. */
    const pvdb_addition *pictures;
    size_t picture_count;
    /* Told of what takes no part: with PVDB_NOT_FOUND a picture of no stored object or a row of
     * `order` for none, and with another status a picture that cannot be described. */
    void (*skipped)(void *context, const char *subject, pvdb_status status, const char *message);
    /* Given each object's distances to all, under the first setting. Rows and columns are in the
     * order of the names, or of the file of labels at the path `order`. */
    void (*matrix_row)(void *context, const char *name, const float *distances, size_t count);
    const char *order;
    pvdb_work work; /* progress counts queries; `work.context` is passed to all callbacks */
    uint64_t reserved[8];
} pvdb_evaluate_options;

typedef struct {
    const char *const *classes; /* the labels or objects that were asked for, in order */
    size_t class_count, setting_count;
    const pvdb_scores *overall;  /* of each setting */
    const pvdb_scores *by_class; /* at [setting * class_count + class] */
    uint64_t questions;          /* those with no relevant result to find are not scored */
    bool mixed_kinds;            /* objects of several kinds took part, and were ranked apart */
} pvdb_evaluation;

/* Ranks the whole collection for every query, and scores the rankings. Fails with PVDB_NOT_FOUND if
 * there is nothing to score. The evaluation outlives the transaction. */
pvdb_status pvdb_evaluate(pvdb_evaluation **out, pvdb_txn *txn,
                          const pvdb_evaluate_options *options);
void pvdb_evaluation_free(pvdb_evaluation *evaluation);

/* Counts of pictures. Those of stored objects are asked twice, the second time with their objects
 * left out. */
typedef struct {
    uint64_t stored;       /* pictures of a stored object */
    uint64_t top_1, top_5; /* of those: it is the first candidate, or among the first five */
    uint64_t named;        /* of those: it is the match */
    uint64_t misnamed;     /* of those: another object is the match */
    uint64_t absent;       /* pictures of an object that is left out, or was never stored */
    uint64_t absent_named; /* of those: there is a match all the same */
} pvdb_identify_scores;

typedef struct {
    const char *const *classes; /* the names of the pictures' additions, in order */
    size_t class_count;
    pvdb_identify_scores overall;
    const pvdb_identify_scores *by_class;
} pvdb_identify_evaluation;

/* Scores pvdb_identify on the options' `pictures`, under the filters of the first setting. An
 * addition's name means the stored object of that name; failing that, those in a folder or with a
 * file name of that name, as meshes are; failing that, those with that label. */
pvdb_status pvdb_evaluate_identify(pvdb_identify_evaluation **out, pvdb_txn *txn,
                                   const pvdb_evaluate_options *options);
void pvdb_identify_evaluation_free(pvdb_identify_evaluation *evaluation);

/* ---- Upkeep ---- */

/* Sets each descriptor's scale to the deviation of its distances in the collection, and notes their
 * mean. The pairs are sampled by name, so the order in which objects were added does not matter. A
 * descriptor with nothing to measure keeps its scale; if all do, the call fails. Distances and
 * radii from before and after do not compare. */
pvdb_status pvdb_calibrate(pvdb_txn *txn, const pvdb_work *work);

/* Sets the scales and means of the descriptors listed, which the database must have in the same
 * version. Pass those of another database's pvdb_info to give shards the same distances. */
pvdb_status pvdb_scales_set(pvdb_txn *txn, const pvdb_descriptor_info *list, size_t count);

/* Told of one piece of damage. `object` is the name of the object affected, or NULL. */
typedef void pvdb_damage_report(void *context, const char *object, const char *message);

typedef struct {
    pvdb_work work; /* progress counts objects; `work.context` is also passed to `dropped` */
    /* Remove the objects that have damage beyond repair, instead of failing at the first that
     * cannot be indexed. */
    bool drop_damaged;
    /* Without sources, a descriptor that is left out is lost for good. That is PVDB_INCOMPATIBLE
     * unless this is set. */
    bool drop_descriptors;
    pvdb_damage_report *dropped; /* called for each of them, before the commit */
    uint64_t reserved[4];
} pvdb_reindex_options;

/* Builds all that can be derived anew from what is stored, in one transaction of its own: to change
 * the settings, to renew values from older extractors, or to repair damage. `settings` replaces all
 * of the database's but `no_sources`, so start from those of pvdb_info; NULL keeps them. A list
 * with no view descriptor, or no shape descriptor, keeps the database's of that kind. Values and
 * scales of descriptors that stay are kept. Fails with PVDB_INCOMPATIBLE if it needs sources and
 * the database has none. The caller's vectors always stay as they are.
 *
 * With a new `settings->model`, the objects' vectors are computed first and committed as they are
 * made, while others read and write. Progress then counts views. After PVDB_CANCELLED or a crash,
 * the same call goes on from there. Naming another copy of the same weights only records its place.
 * "" removes the model, and NULL keeps it. */
pvdb_status pvdb_reindex(pvdb *db, const pvdb_settings *settings,
                         const pvdb_reindex_options *options);

typedef struct {
    pvdb_work work; /* progress counts objects; `work.context` is also passed to `report` */
    pvdb_damage_report *report;
    uint64_t reserved[4];
} pvdb_check_options;

typedef struct {
    uint64_t objects, views, sources; /* that were checked */
    uint64_t problems;
    bool outdated; /* the descriptors are another version's, so only their checksums were tested */
} pvdb_check_summary;

/* Tests every checksum and reference of one snapshot, and that every stored bound is safe. Fails
 * with PVDB_DAMAGED if there was anything to report; `out` is filled either way, and may be NULL.
 * The reading is done by a forked child, so that no damage can harm the caller. */
pvdb_status pvdb_check(pvdb_check_summary *out, const char *path,
                       const pvdb_check_options *options);

/* Copies the last commit, without free space, to a new database. Writers need not stop. The copy
 * appears at `path` whole, with its checksums tested, or not at all, and never in place of another
 * file. It holds no byte of what was removed or replaced. */
pvdb_status pvdb_backup(pvdb *db, const char *path);

/* Gives a database's free space back to the file system, and leaves no byte of what was removed or
 * replaced. Fails with PVDB_BUSY if any process, this one included, has it open. Those that open it
 * meanwhile wait. */
pvdb_status pvdb_compact(const char *path);

/* Writes all that the transaction sees to a file descriptor, which may be a pipe, in the portable
 * form of docs/format.md. Equal contents give equal bytes. */
pvdb_status pvdb_export(pvdb_txn *txn, int output, const pvdb_work *work);

/* Makes a new database, as pvdb_backup does, from an export that it reads to the end. The bytes
 * need not be trusted. Descriptors from other versions of their extractors are renewed on the way.
 * The database gets the permissions of a regular input file. */
pvdb_status pvdb_import(const char *path, int input, const pvdb_work *work);

/* ---- Utilities ---- */

/* What a file is meant to be, from its first bytes and its name. `format` may be NULL; it is set to
 * the name of an image format, also of one that pivotdb cannot decode. */
typedef enum { PVDB_FILE_OTHER, PVDB_FILE_IMAGE, PVDB_FILE_MESH, PVDB_FILE_ARRAY } pvdb_file_type;
pvdb_status pvdb_file_identify(pvdb_file_type *out, const char **format, const char *path);

/* A PNG or JPEG of the picture in `file` that fits in `side` by `side` pixels; the caller's. */
pvdb_status pvdb_thumbnail(pvdb_bytes *out, pvdb_bytes file, uint32_t side);

/* The same of a mesh: upright, shaded and on white, and at most 256 pixels wide. For `triangles`,
 * the extension of `name` tells which axis is up. */
pvdb_status pvdb_mesh_thumbnail(pvdb_bytes *out, const pvdb_input *input, uint32_t side);

/* The same as `side` by `side` RGB pixels in the caller's memory, centred on white. */
pvdb_status pvdb_thumbnail_pixels(uint8_t *out, pvdb_bytes file, uint32_t side);

/* Sets the program that reads mesh files in a process of its own; NULL restores the default. */
pvdb_status pvdb_set_worker(const char *path);

/* The kernel level in use: "portable", "avx2", "avx512" or "neon". It starts as the processor's
 * best, or as the one in the environment variable PIVOTDB_SIMD. */
const char *pvdb_simd_level(void);
pvdb_status pvdb_set_simd_level(const char *level);

/* PVDB_VERSION of the library that is running. */
const char *pvdb_version(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
