/* A collection: the named objects in the files and folders that a user gives.
 *
 * pvdb_collect (collect.c) makes it in four steps, each of which fills a part of one struct:
 *
 *   1. walk.c lists the files. file_type.c tells what each is, textures.c which pictures belong to
 *      a mesh, and archive.c opens .npz files.
 *   2. grouping.c makes objects of them, and grouping_hint.c advises on that.
 *   3. refusals.c leaves out the objects that would destroy others.
 *   4. attributes.c gives them labels and metadata. */
#ifndef PIVOTDB_COLLECTION_H
#define PIVOTDB_COLLECTION_H

#include "db/collect/name_table.h"
#include "db/collect/paths.h"
#include "db/collect/stamps.h"
#include "db/pivotdb.h"

typedef enum {
    FILE_OTHER = 1,
    FILE_PICTURE,
    FILE_MESH,
    FILE_ARRAY,  /* .npy */
    FILE_ARCHIVE /* .npz; the list of files has its arrays in its place */
} file_type;

/* A folder that the user gave. */
typedef struct {
    const char *path, *absolute;
    stamp_table stamps;
} given_folder;

typedef struct {
    const char *path;
    const char *name;   /* its path below `root`, or else its file name */
    given_folder *root; /* NULL for a file that was given by itself */
    /* Its folder's path below `root`, or root's last part. The files of one folder follow each
     * other and share this pointer. NULL if `root` is. */
    const char *folder;
    file_type type;
    bool unsupported; /* a picture in a format that cannot be decoded */
    const char *key;  /* of an array in the archive at `path`; otherwise NULL */
    pvdb_bytes array; /* that array's .npy file */
    stamp state, inode;
} found_file;

typedef struct {
    const char *name;
    const found_file *const *files;
    size_t file_count;
    bool is_folder;      /* it is all pictures of one folder, and named by it */
    const char *missing; /* the path of something unreadable that may hold views of it, or NULL */
    bool refused;
} found_object;

typedef struct {
    pvdb_collection visible;
    arena memory;
    pvdb_collect_options options; /* with copies of its texts */
    const char *vector_names;     /* the database's, joined by commas */
    size_t vector_count;
    name_table labels, metadata;
    LIST_OF(given_folder *) roots;
    LIST_OF(found_file) files;
    LIST_OF(found_object) objects; /* in the end, those of the additions, in the same order */
    LIST_OF(pvdb_note) notes;
} found_collection;

/* `subject` and `message` must last as long as the collection. */
void collection_note(found_collection *self, pvdb_note_kind kind, const char *subject,
                     const char *message);

/* Sets the options, and the vectors of `db`, which may be NULL. Free it with pvdb_collection_free,
 * also after a failure. */
status collection_new(found_collection **out, pvdb *db, const pvdb_collect_options *options);

/* The entry of the folder at `path`, which is made if there is none. */
status collection_root(given_folder **out, found_collection *self, const char *path);

/* The four steps. */
status collection_fill(found_collection *self, pvdb *db, const char *const *paths, size_t count);

/* Lists files in the order of `paths`, and in a folder by name, numbers counting as numbers. */
status walk_paths(found_collection *self, const char *const *paths, size_t count);

typedef struct {
    file_type type;
    bool unsupported;
    const char *what; /* as "a video", or a picture's format; NULL if nothing is known */
} file_identity;

/* Content decides. A broken file that is named as a picture counts as one, so that it fails its
 * object and does not leave it a view short. */
status file_identify(file_identity *out, const char *path);

/* Lists the arrays of the .npz file `source`. */
status archive_list(found_collection *self, const found_file *source);

/* Refuses a rule that cannot be used. */
status grouping_check(const pvdb_collect_options *rule);

/* Takes time n log n. Two objects have the same name if they come from different places. */
status grouping_apply(found_collection *self);

const char *grouping_hint(found_collection *self);

/* The file that the object is named by, or NULL if its name comes from elsewhere. */
const found_file *object_file(const found_object *object);

/* The given folder that holds all of the object's files, or NULL. */
const given_folder *object_root(const found_object *object);

/* The one object that all files are to make, if a path that was given cannot be read. */
void refuse_if_unreadable(found_collection *self);

/* Of several objects with one name, all but the first. */
void refuse_name_clashes(found_collection *self);

/* The objects that cannot be read whole, and would replace stored ones. */
status refuse_partial_objects(found_collection *self, pvdb *db);

/* The files that were passed over, by their paths without extensions. */
typedef struct {
    LIST_OF(struct passed_file) files;
    LIST_OF(const char *) unreadable; /* paths, maybe of folders */
} passed_files;
void passed_files_list(passed_files *out, found_collection *self);

/* The path of a passed-over file in `folder` that may be the stored view in another format,
 * as 1.xcf may be 1.png. NULL if there is none. */
const char *passed_files_find(const passed_files *list, arena *memory, const char *folder,
                              const char *view_name);

/* Why the object must not replace the one that is stored under `name`, or NULL if it may. */
status replacement_refusal(const char **out, found_collection *self, pvdb_txn *txn,
                           const passed_files *passed, const found_object *object,
                           const char *name);

/* Reads the files of labels and metadata. It comes first, so that a bad one costs no walk. */
status attributes_read(found_collection *self);

/* Sets the attributes of each object's addition. */
status attributes_assign(found_collection *self, pvdb_addition *additions);

#endif
