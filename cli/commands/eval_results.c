/* An evaluation's scores as tables, as JSON and as CSV. */
#include "cli/commands/eval.h"
#include "cli/output/report_file.h"
#include "cli/output/table.h"
#include "cli/output/text.h"

const score_name score_names[PVDB_SCORE_COUNT] = {
    {"nn", "NN", "nearest neighbour: how often the first result is relevant"},
    {"first_tier", "1st tier", "the share of the C relevant results that are in the top C"},
    {"second_tier", "2nd tier", "the share of the C relevant results that are in the top 2C"},
    {"e_measure", "E", "the harmonic mean of precision and recall in the top 32"},
    {"dcg", "DCG", "discounted cumulative gain, as a share of the ideal"},
    {"ap11", "AP11", "the mean precision at 11 levels of recall"},
};

const pvdb_scores *eval_scores(const evaluation *self, size_t setting, size_t class_index)
{
    const pvdb_evaluation *const all = self->scores;
    return class_index < all->class_count ? &all->by_class[setting * all->class_count + class_index]
                                          : &all->overall[setting];
}

const char *eval_summary(const evaluation *self)
{
    const size_t scored = self->scores->overall->queries;
    const size_t classes = self->scores->class_count, idle = self->scores->questions - scored;
    const char *const asked =
        self->asks == ASK_OBJECTS
            ? scratch_format("%s with %s, each asking for the others with its label",
                             text_count(scored, "object"), text_count(classes, "label"))
        : self->asks == ASK_VIEWS
            ? scratch_format("%s of %s, each asking for the other views of its object",
                             text_count(scored, "view"), text_count(classes, "object"))
            : scratch_format("%s of %s, each asking for the object that it shows",
                             text_count(scored, "image"), text_count(classes, "object"));
    return scratch_format("%s.%s%s", asked,
                          idle ? scratch_format(" %zu more could not be scored.", idle) : "",
                          self->scores->mixed_kinds && self->asks == ASK_OBJECTS
                              ? " Photographed objects and meshes are ranked apart."
                              : "");
}

static void score_columns(table *out)
{
    for (size_t score = 0; score < PVDB_SCORE_COUNT; score++)
        table_column(out, ALIGN_RIGHT, score_names[score].title);
}

static void score_cells(table *out, const pvdb_scores *means)
{
    for (size_t score = 0; score < PVDB_SCORE_COUNT; score++)
        table_cell(out, "%.1f", 100 * means->of[score]);
}

static void print_classes(const evaluation *self)
{
    table rows = {0};
    table_column(&rows, ALIGN_LEFT, self->asks == ASK_OBJECTS ? "label" : "object");
    if (self->titles.count > 1)
        table_column(&rows, ALIGN_LEFT, "setting");
    table_column(&rows, ALIGN_RIGHT, "queries");
    score_columns(&rows);
    for (size_t index = 0; index < self->scores->class_count; index++) {
        for (size_t column = 0; column < self->titles.count; column++) {
            const pvdb_scores *const means = eval_scores(self, column, index);
            if (means->queries == 0)
                continue;
            table_cell(&rows, "%s", self->scores->classes[index]);
            if (self->titles.count > 1)
                table_cell(&rows, "%s", self->titles.items[column]);
            table_cell(&rows, "%zu", (size_t)means->queries);
            score_cells(&rows, means);
        }
    }
    table_end(&rows);
    putchar('\n');
}

static void print_curves(const evaluation *self)
{
    table rows = {0};
    table_column(&rows, ALIGN_LEFT, "precision at recall");
    for (size_t step = 0; step <= PVDB_CURVE_STEPS; step += 2)
        table_column(&rows, ALIGN_RIGHT, scratch_format("%zu", 100 * step / PVDB_CURVE_STEPS));
    for (size_t index = 0; index < self->titles.count; index++) {
        table_cell(&rows, "%s", self->titles.items[index]);
        for (size_t step = 0; step <= PVDB_CURVE_STEPS; step += 2)
            table_cell(&rows, "%.1f", 100 * self->scores->overall[index].curve[step]);
    }
    table_end(&rows);
    putchar('\n');
}

void eval_print(const evaluation *self, bool classes, bool curve)
{
    if (classes)
        print_classes(self);
    if (curve)
        print_curves(self);
    table rows = {0};
    table_column(&rows, ALIGN_LEFT, "setting");
    score_columns(&rows);
    for (size_t index = 0; index < self->titles.count; index++) {
        table_cell(&rows, "%s", self->titles.items[index]);
        score_cells(&rows, &self->scores->overall[index]);
    }
    table_end(&rows);
    putchar('\n');
    print_line("Percentages. %s", eval_summary(self));
}

static json_t *scores_json(const pvdb_scores *means)
{
    json_t *const object = json_pack("{sI}", "queries", (json_int_t)means->queries);
    for (size_t score = 0; score < PVDB_SCORE_COUNT; score++)
        json_object_set_new(object, score_names[score].key, json_number(means->of[score]));
    json_t *const curve = json_array();
    for (size_t step = 0; step <= PVDB_CURVE_STEPS; step++)
        json_array_append_new(curve, json_number(means->curve[step]));
    json_object_set_new(object, "precision", curve);
    return object;
}

json_t *eval_json(const evaluation *self, size_t setting)
{
    json_t *const classes = json_array();
    for (size_t index = 0; index < self->scores->class_count; index++) {
        const pvdb_scores *const means = eval_scores(self, setting, index);
        if (means->queries)
            json_array_append_new(
                classes,
                json_join(json_named("class", self->scores->classes[index]), scores_json(means)));
    }
    json_t *const line = json_join(json_named("setting", self->titles.items[setting]),
                                   scores_json(&self->scores->overall[setting]));
    json_object_set_new(line, "classes", classes);
    return line;
}

static void write_row(FILE *stream, const char *title, const char *class_name,
                      const pvdb_scores *means)
{
    csv_text(stream, title, ',');
    csv_text(stream, class_name, ',');
    fprintf(stream, "%zu", (size_t)means->queries);
    for (size_t score = 0; score < PVDB_SCORE_COUNT; score++)
        fprintf(stream, ",%.6f", means->of[score]);
    for (size_t step = 0; step <= PVDB_CURVE_STEPS; step++)
        fprintf(stream, ",%.6f", means->curve[step]);
    putc('\n', stream);
}

void eval_write_csv(FILE *stream, const evaluation *self)
{
    for (size_t score = 0; score < PVDB_SCORE_COUNT; score++)
        fprintf(stream, "%s,", score_names[score].key);
    for (size_t step = 0; step <= PVDB_CURVE_STEPS; step++)
        fprintf(stream, "precision_%zu%c", 100 * step / PVDB_CURVE_STEPS,
                step < PVDB_CURVE_STEPS ? ',' : '\n');
    for (size_t setting = 0; setting < self->titles.count; setting++) {
        const char *const title = self->titles.items[setting];
        write_row(stream, title, "", &self->scores->overall[setting]);
        for (size_t index = 0; index < self->scores->class_count; index++)
            if (eval_scores(self, setting, index)->queries)
                write_row(stream, title, self->scores->classes[index],
                          eval_scores(self, setting, index));
    }
}
