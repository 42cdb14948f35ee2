/* Every operation through the C API, the one-shot command and the shell, with default options, on a
 * tiny database and a large one. An operation is stated once, as a `request`, from which both the
 * calls and the command line follow. */
#include "tests/bench/speed/speed.h"

enum { TINY = 100, REPEATS = 20 };

typedef enum { INFO, ADD, REPLACE, REMOVE, LIST, SHOW, QUERY, CHECK } verb;

typedef struct {
    const char *title;
    verb action;
    uint32_t repeats;
    uint32_t photos; /* the number of files that it takes */
    bool radius;
    const char *label, *weights;
} operation;

/* Add, replace and remove work on the same new objects, in this order. */
static const operation operations[] = {
    {.title = "Open and `info`", .action = INFO, .repeats = REPEATS},
    {.title = "Add 8 photos", .action = ADD, .repeats = REPEATS, .photos = USUAL_VIEWS},
    {.title = "Replace them", .action = REPLACE, .repeats = REPEATS, .photos = USUAL_VIEWS},
    {.title = "Remove", .action = REMOVE, .repeats = REPEATS},
    {.title = "List", .action = LIST, .repeats = 3},
    {.title = "Show", .action = SHOW, .repeats = REPEATS},
    {.title = "Query by object", .action = QUERY, .repeats = REPEATS},
    {.title = "… with a label that 1% have", .action = QUERY, .repeats = REPEATS, .label = "0"},
    {.title = "… weighted", .action = QUERY, .repeats = REPEATS, .weights = "csd=1,ehd=2"},
    {.title = "… by radius", .action = QUERY, .repeats = REPEATS, .radius = true},
    {.title = "Query by photo", .action = QUERY, .repeats = REPEATS, .photos = 1},
    {.title = "Check", .action = CHECK, .repeats = 1}};

typedef struct {
    file_path path;
    double radii[REPEATS]; /* each holds the ten objects nearest to one of the first */
} subject;

typedef struct {
    const operation *kind;
    const subject *on;
    object_name name;
    file_path photos[USUAL_VIEWS];
    double radius;
    char radius_text[32];
} request;

static void make_request(request *out, const operation *kind, const subject *on, uint32_t repeat)
{
    const bool changes = kind->action >= ADD && kind->action <= REMOVE;
    out->kind = kind;
    out->on = on;
    out->name = name_of(repeat);
    if (changes)
        snprintf(out->name.text, sizeof out->name.text, "new-%u", repeat);
    for (uint32_t i = 0; i < kind->photos; i++)
        out->photos[i] = photo_path(repeat + (kind->action == REPLACE ? REPEATS : 0),
                                    i * PHOTO_VIEWS / USUAL_VIEWS);
    out->radius = on->radii[repeat];
    snprintf(out->radius_text, sizeof out->radius_text, "%.17g", out->radius);
}

/* ---- The C API, with the database already open ---- */

static pvdb_description *describe_photos(pvdb *db, const request *asked)
{
    pvdb_input inputs[USUAL_VIEWS];
    for (size_t i = 0; i < asked->kind->photos; i++)
        inputs[i] = (pvdb_input){.path = asked->photos[i].text};
    pvdb_description *description = NULL;
    if (asked->kind->photos)
        MUST(pvdb_describe(&description, db, inputs, asked->kind->photos, NULL));
    return description;
}

static void call_change(pvdb *db, const request *asked)
{
    const pvdb_add_options how = {.mode =
                                      asked->kind->action == ADD ? PVDB_ADD_NEW : PVDB_ADD_REPLACE};
    pvdb_description *description = describe_photos(db, asked);
    pvdb_txn *txn;
    MUST(pvdb_write_begin(&txn, db));
    MUST(description ? pvdb_object_add(NULL, txn, asked->name.text, description, &how)
                     : pvdb_object_remove(txn, asked->name.text));
    MUST(pvdb_txn_commit(txn));
    pvdb_description_free(description);
}

/* Returns the distance of the last result. */
static double call_query(pvdb *db, pvdb_txn *txn, const request *asked)
{
    const pvdb_query_options how = {.label = asked->kind->label,
                                    .weights = asked->kind->weights,
                                    .has_radius = asked->kind->radius,
                                    .radius = asked->radius};
    pvdb_description *query = describe_photos(db, asked);
    pvdb_results *results;
    if (!query)
        MUST(pvdb_description_load(&query, txn, asked->name.text));
    MUST(pvdb_search(&results, txn, query, &how));
    const double farthest = results->count ? results->matches[results->count - 1].distance : 0;
    pvdb_results_free(results);
    pvdb_description_free(query);
    return farthest;
}

static bool visit(void *context, const pvdb_object *object)
{
    (void)context, (void)object;
    return true;
}

static void call_reader(pvdb *db, const request *asked)
{
    pvdb_txn *txn;
    pvdb_info *info = NULL;
    pvdb_object *object = NULL;
    MUST(pvdb_read_begin(&txn, db));
    if (asked->kind->action == INFO)
        MUST(pvdb_info_get(&info, txn));
    else if (asked->kind->action == LIST)
        MUST(pvdb_object_list(txn, NULL, visit, NULL));
    else if (asked->kind->action == SHOW)
        MUST(pvdb_object_get(&object, txn, asked->name.text));
    else
        call_query(db, txn, asked);
    pvdb_info_free(info);
    pvdb_object_free(object);
    pvdb_txn_end(txn);
}

static double through_api(const request *requests, size_t count)
{
    const verb action = requests->kind->action;
    const file_path *path = &requests->on->path;
    pvdb *held = action == INFO || action == CHECK ? NULL : open_writable(path);
    /* As in a program that has been running, the map is warm. */
    for (size_t i = 0; action == QUERY && i < count; i++)
        call_reader(held, &requests[i]);
    const double start = wall_clock();
    for (const request *asked = requests; asked < requests + count; asked++) {
        if (action == CHECK) {
            MUST(pvdb_check(NULL, path->text, NULL));
        } else if (action == INFO) {
            pvdb *db = open_writable(path);
            call_reader(db, asked);
            pvdb_close(db);
        } else {
            (action <= REMOVE ? call_change : call_reader)(held, asked);
        }
    }
    const double seconds = wall_clock() - start;
    pvdb_close(held);
    return seconds;
}

/* ---- The command and the shell ---- */

/* Writes the arguments, ending with NULL. The second is the database, which the shell leaves out.
 */
static void spell(const char **out, const request *asked)
{
    static const char *const commands[] = {
        [INFO] = "info", [ADD] = "add",   [REPLACE] = "add", [REMOVE] = "remove",
        [LIST] = "list", [SHOW] = "show", [QUERY] = "query", [CHECK] = "check"};
    const operation *kind = asked->kind;
    const bool by_object = kind->action == QUERY && !kind->photos;
    const char *const flags[][2] = {
        {"--name", kind->action == ADD || kind->action == REPLACE ? asked->name.text : NULL},
        {"--object", by_object ? asked->name.text : NULL},
        {"--label", kind->label},
        {"--weights", kind->weights},
        {"--radius", kind->radius ? asked->radius_text : NULL}};

    *out++ = commands[kind->action];
    *out++ = asked->on->path.text;
    for (size_t i = 0; i < kind->photos; i++)
        *out++ = asked->photos[i].text;
    if (kind->action == REMOVE || kind->action == SHOW)
        *out++ = asked->name.text;
    if (kind->action == REPLACE)
        *out++ = "--replace";
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (flags[i][1])
            *out++ = flags[i][0], *out++ = flags[i][1];
    *out = NULL;
}

static double through_command(const request *requests, size_t count)
{
    double seconds = 0;
    for (size_t i = 0; i < count; i++) {
        const char *arguments[MAX_ARGUMENTS + 1];
        spell(arguments, &requests[i]);
        seconds += time_command(arguments, (span){0});
    }
    return seconds;
}

static void put_escaped(buffer *out, const char *word)
{
    for (; *word; word++) {
        if (strchr(" \t'\"\\#", *word))
            buffer_put_u8(out, '\\');
        buffer_put_u8(out, (uint8_t)*word);
    }
    buffer_put_u8(out, ' ');
}

/* The time to start a shell and end it is taken off. */
static double through_shell(const request *requests, size_t count)
{
    buffer script = {0};
    for (size_t i = 0; i < count; i++) {
        const char *arguments[MAX_ARGUMENTS + 1];
        spell(arguments, &requests[i]);
        put_escaped(&script, arguments[0]);
        for (const char **word = arguments + 2; *word; word++)
            put_escaped(&script, *word);
        buffer_put_u8(&script, '\n');
    }
    MUST(buffer_status(&script));
    const char *const shell[] = {"shell", requests->on->path.text, NULL};
    const double busy = time_command(shell, buffer_span(&script));
    double idle = busy;
    for (size_t i = 0; i < 5; i++) {
        const double seconds = time_command(shell, (span){0});
        idle = MIN(idle, seconds);
    }
    buffer_free(&script);
    return busy - idle;
}

/* ---- The table ---- */

static double (*const interfaces[])(const request *requests,
                                    size_t count) = {through_api, through_command, through_shell};

static void make_subject(subject *out, size_t objects, request *scratch)
{
    *out = (subject){.path = scratch_copy(usual_collection(objects))};
    snapshot view = reading_begin(&out->path);
    for (uint32_t i = 0; i < REPEATS; i++) {
        static const operation nearest = {.action = QUERY};
        make_request(scratch, &nearest, out, i);
        out->radii[i] = call_query(view.db, view.txn, scratch);
    }
    reading_end(&view);
}

void section_operations(void)
{
    enum { WAYS = COUNT_OF(interfaces) };
    static request requests[REPEATS];
    const size_t sizes[] = {TINY, options.middle};
    double milliseconds[COUNT_OF(operations)][COUNT_OF(sizes) * WAYS];
    for (size_t size = 0; size < COUNT_OF(sizes); size++) {
        static subject on;
        make_subject(&on, sizes[size], requests);
        for (size_t cell = 0; cell < WAYS * COUNT_OF(operations); cell++) {
            const size_t way = cell / COUNT_OF(operations), row = cell % COUNT_OF(operations);
            const uint32_t repeats = operations[row].repeats;
            for (uint32_t i = 0; i < repeats; i++)
                make_request(&requests[i], &operations[row], &on, i);
            milliseconds[row][size * WAYS + way] =
                1e3 * interfaces[way](requests, repeats) / repeats;
        }
        database_delete(&on.path);
    }

    char columns[128];
    snprintf(columns, sizeof columns,
             "Operation | %d objects: C | Command | Shell | %zu objects: C | Command | Shell", TINY,
             options.middle);
    print_table("Operations, mean ms", columns);
    for (size_t row = 0; row < COUNT_OF(operations); row++) {
        printf("| %s |", operations[row].title);
        for (size_t column = 0; column < COUNT_OF(milliseconds[row]); column++)
            printf(" %.*f |", milliseconds[row][column] < 100 ? 2 : 0, milliseconds[row][column]);
        putchar('\n');
    }
}
