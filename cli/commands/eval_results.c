/* An evaluation's scores as tables, as JSON and as CSV. */
#include "cli/commands/eval.h"
#include "cli/output/report_file.h"
#include "cli/output/table.h"
#include "cli/output/text.h"

const char *eval_summary(const evaluation *self)
{
    const size_t scored = self->settings.items->overall.queries;
    const size_t classes = self->classes.count, idle = self->questions.count - scored;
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
                          self->mixed_kinds && self->asks == ASK_OBJECTS
                              ? " Photographed objects and meshes are ranked apart."
                              : "");
}

static void score_columns(table *out)
{
    for (size_t score = 0; score < SCORE_COUNT; score++)
        table_column(out, ALIGN_RIGHT, score_names[score].title);
}

static void score_cells(table *out, const scores *means)
{
    for (size_t score = 0; score < SCORE_COUNT; score++)
        table_cell(out, "%.1f", 100 * means->of[score]);
}

static void print_classes(const evaluation *self)
{
    table rows = {0};
    table_column(&rows, ALIGN_LEFT, self->asks == ASK_OBJECTS ? "label" : "object");
    if (self->settings.count > 1)
        table_column(&rows, ALIGN_LEFT, "setting");
    table_column(&rows, ALIGN_RIGHT, "queries");
    score_columns(&rows);
    for (size_t index = 0; index < self->classes.count; index++) {
        for (size_t column = 0; column < self->settings.count; column++) {
            const setting *const under = &self->settings.items[column];
            if (under->by_class[index].queries == 0)
                continue;
            table_cell(&rows, "%s", self->classes.items[index]);
            if (self->settings.count > 1)
                table_cell(&rows, "%s", under->title);
            table_cell(&rows, "%zu", under->by_class[index].queries);
            score_cells(&rows, &under->by_class[index]);
        }
    }
    table_end(&rows);
    putchar('\n');
}

static void print_curves(const evaluation *self)
{
    table rows = {0};
    table_column(&rows, ALIGN_LEFT, "precision at recall");
    for (size_t step = 0; step <= CURVE_STEPS; step += 2)
        table_column(&rows, ALIGN_RIGHT, scratch_format("%zu", 100 * step / CURVE_STEPS));
    for (size_t index = 0; index < self->settings.count; index++) {
        const setting *const under = &self->settings.items[index];
        table_cell(&rows, "%s", under->title);
        for (size_t step = 0; step <= CURVE_STEPS; step += 2)
            table_cell(&rows, "%.1f", 100 * under->overall.curve[step]);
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
    for (size_t index = 0; index < self->settings.count; index++) {
        table_cell(&rows, "%s", self->settings.items[index].title);
        score_cells(&rows, &self->settings.items[index].overall);
    }
    table_end(&rows);
    putchar('\n');
    print_line("Percentages. %s", eval_summary(self));
}

static json_t *scores_json(const scores *means)
{
    json_t *const object = json_pack("{sI}", "queries", (json_int_t)means->queries);
    for (size_t score = 0; score < SCORE_COUNT; score++)
        json_object_set_new(object, score_names[score].key, json_number(means->of[score]));
    json_t *const curve = json_array();
    for (size_t step = 0; step <= CURVE_STEPS; step++)
        json_array_append_new(curve, json_number(means->curve[step]));
    json_object_set_new(object, "precision", curve);
    return object;
}

void eval_print_json(const evaluation *self)
{
    const setting *const settings = self->settings.items;
    for (const setting *under = settings; under < settings + self->settings.count; under++) {
        json_t *const classes = json_array();
        for (size_t index = 0; index < self->classes.count; index++)
            if (under->by_class[index].queries)
                json_array_append_new(classes,
                                      json_join(json_named("class", self->classes.items[index]),
                                                scores_json(&under->by_class[index])));
        json_t *const line =
            json_join(json_named("setting", under->title), scores_json(&under->overall));
        json_object_set_new(line, "classes", classes);
        print_json(line);
    }
}

static void write_row(FILE *stream, const char *title, const char *class_name, const scores *means)
{
    csv_text(stream, title, ',');
    csv_text(stream, class_name, ',');
    fprintf(stream, "%zu", means->queries);
    for (size_t score = 0; score < SCORE_COUNT; score++)
        fprintf(stream, ",%.6f", means->of[score]);
    for (size_t step = 0; step <= CURVE_STEPS; step++)
        fprintf(stream, ",%.6f", means->curve[step]);
    putc('\n', stream);
}

void eval_write_csv(FILE *stream, const evaluation *self)
{
    for (size_t score = 0; score < SCORE_COUNT; score++)
        fprintf(stream, "%s,", score_names[score].key);
    for (size_t step = 0; step <= CURVE_STEPS; step++)
        fprintf(stream, "precision_%zu%c", 100 * step / CURVE_STEPS,
                step < CURVE_STEPS ? ',' : '\n');
    const setting *const settings = self->settings.items;
    for (const setting *under = settings; under < settings + self->settings.count; under++) {
        write_row(stream, under->title, "", &under->overall);
        for (size_t index = 0; index < self->classes.count; index++)
            if (under->by_class[index].queries)
                write_row(stream, under->title, self->classes.items[index],
                          &under->by_class[index]);
    }
}
