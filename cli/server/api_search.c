/* /api/query, /api/identify and /api/duplicates, which answer with their commands' JSON. */
#include "cli/commands/duplicates.h"
#include "cli/commands/identify_results.h"
#include "cli/commands/query_results.h"
#include "cli/commands/questions.h"
#include "cli/server/routes.h"

DEFINE_OWN(results, pvdb_results_free)
DEFINE_OWN(identification, pvdb_identification_free)
DEFINE_OWN(duplicates, pvdb_duplicates_free)

/* The upload as the JSON functions take a file, only for its name. Scratch memory. */
static const pvdb_addition *upload_as_question(const request *self)
{
    pvdb_input *const input = scratch_array(1, sizeof *input);
    pvdb_addition *const question = scratch_array(1, sizeof *question);
    input->path = request_file_name(self);
    *question = (pvdb_addition){input->path, input, .input_count = 1};
    return question;
}

static http_status describe_words(pvdb_description **out, request *self, const char *text)
{
    PROCEED(request_wait_turn(self, QUEUE_DESCRIBE));
    const pvdb_work work = request_work(self, self->server->threads);
    const pvdb_status status = pvdb_describe_text(out, self->server->db, text, &work);
    request_release(self);
    return request_description(out, self, status);
}

/* Describes what asks, and begins the snapshot. */
static http_status prepare_query(pvdb_description **out, query_answer *asked, request *self)
{
    const bool one_view = request_text(self, "view");
    if (!!asked->object + !!asked->text + !!self->body.size != 1)
        return refuse(self, HTTP_BAD_REQUEST,
                      "a query needs either a file as its body, object=NAME or text=WORDS");
    if (one_view && !asked->object)
        return refuse(self, HTTP_BAD_REQUEST, "view needs object");
    PROCEED(request_count(&asked->first_view, self, "view", 0, PVDB_MAX_VIEWS - 1));
    if (asked->text) {
        PROCEED(describe_words(out, self, asked->text));
    } else if (!asked->object) {
        asked->files = upload_as_question(self);
        PROCEED(request_describe(out, self, PVDB_PURPOSE_SEARCH));
    }
    PROCEED(request_read(self));
    if (!asked->object)
        return HTTP_OK;
    return request_description(
        out, self,
        one_view ? pvdb_description_load_view(out, self->txn, asked->object, asked->first_view)
                 : pvdb_description_load(out, self->txn, asked->object));
}

http_status api_query(request *self)
{
    pvdb_query_options *const options = &self->options;
    query_answer answer = {options, .text = request_text(self, "text"),
                           .object = request_text(self, "object")};
    pvdb_description *description = NULL;
    PROCEED(prepare_query(&description, &answer, self));
    options->brief &= !options->by_view;
    if (options->has_radius && !options->k)
        options->k = MAX_RESULTS + 1;
    pvdb_results *results;
    PROCEED(request_check(self, pvdb_search(&results, self->txn, description, options)));
    own_results(results);
    request_release(self);
    if (results->count > MAX_RESULTS)
        return refuse(self, HTTP_BAD_REQUEST,
                      "more than %d results are within this radius; lower it, or give k",
                      MAX_RESULTS);
    answer.description = description;
    answer.results = results;
    return reply_json(self, query_results_json(&answer));
}

http_status api_identify(request *self)
{
    pvdb_description *description;
    pvdb_identification *found;
    PROCEED(request_describe(&description, self, PVDB_PURPOSE_IDENTIFY));
    PROCEED(request_read(self));
    PROCEED(request_check(self, pvdb_identify(&found, self->txn, description, &self->options)));
    own_identification(found);
    return reply_json(
        self, json_join(question_json(upload_as_question(self)), identification_json(found)));
}

http_status api_duplicates(request *self)
{
    pvdb_duplicates *found;
    self->options.work.threads = self->server->threads;
    PROCEED(request_wait_turn(self, QUEUE_DUPLICATES));
    PROCEED(request_read(self));
    PROCEED(request_check(self, pvdb_duplicates_find(&found, self->txn, &self->options)));
    own_duplicates(found);
    request_release(self);
    json_t *const groups = json_array();
    for (size_t index = 0; index < found->count; index++)
        json_array_append_new(groups, duplicate_group_json(found, index));
    return reply_json(
        self, json_pack("{so sI}", "groups", groups, "objects", (json_int_t)found->objects));
}
