/* The page of `eval`: precision-recall plots, overall and for each class, with the tables of
 * scores. */
#include "cli/output/pages/pages.h"

#include <math.h>

enum { COLOURS = 6, MAX_PLOTS = 200, GRID_LINES = 5 };

/* The plotted area, in the units of the SVG. */
static const double plot_width = 400, plot_height = 260;

static const char *series_class(size_t index)
{
    return scratch_format("s%zu%s", index % COLOURS, index / COLOURS % 2 ? " dashed" : "");
}

static void write_grid(page *out, bool labelled)
{
    for (size_t line = 0; line <= GRID_LINES; line++) {
        const double share = (double)line / GRID_LINES;
        const double x = share * plot_width, y = (1 - share) * plot_height;
        html(out, "<path d=\"M%.0f 0V%.0fM0 %.0fH%.0f\"/>", x, plot_height, y, plot_width);
        if (labelled)
            html(out,
                 "<text x=\"%.0f\" y=\"%.0f\">%.0f</text><text x=\"-16\" y=\"%.0f\">%.0f</text>", x,
                 plot_height + 18, 100 * share, y + 4, 100 * share);
    }
    if (labelled)
        html(out,
             "<text x=\"%.0f\" y=\"%.0f\">recall, %%</text>"
             "<text transform=\"rotate(-90)\" x=\"%.0f\" y=\"-36\">precision, %%</text>",
             plot_width / 2, plot_height + 36, -plot_height / 2);
}

static void write_plot(page *out, const evaluation *outcome, size_t index)
{
    const bool overall = index == outcome->scores->class_count;
    const double axes = overall ? 44 : 0, margin = overall ? 12 : 4;
    html(out,
         "<svg role=\"img\" aria-label=\"precision against recall\" "
         "viewBox=\"%.0f %.0f %.0f %.0f\">",
         -axes - margin / 2, -margin, plot_width + axes + 2 * margin,
         plot_height + axes + 1.5 * margin);
    write_grid(out, overall);
    for (size_t series = outcome->titles.count; series-- > 0;) {
        const pvdb_scores *const means = eval_scores(outcome, series, index);
        html(out, "<polyline class=\"%s\" points=\"", series_class(series));
        for (size_t step = 0; means->queries && step <= PVDB_CURVE_STEPS; step++)
            html(out, "%.0f,%.1f ", plot_width * (double)step / PVDB_CURVE_STEPS,
                 plot_height * (1 - means->curve[step]));
        html(out, "\"/>");
    }
    html(out, "</svg>\n");
}

/* `noun` is what a class is called, or NULL for the overall scores. */
static void write_head(page *out, const char *noun)
{
    html(out, "<div class=\"scroll\"><table>\n<tr>");
    if (noun)
        html(out, "<th class=\"left\">%s<th>queries", noun);
    html(out, "<th class=\"left\">setting");
    for (size_t score = 0; score < PVDB_SCORE_COUNT; score++)
        html(out, "<th title=\"%s\">%s", score_names[score].meaning, score_names[score].title);
}

/* A score stands out if no setting has a better one, and some setting a worse. */
static bool stands_out(const evaluation *outcome, size_t index, size_t score, double value)
{
    double least = value, greatest = value;
    for (size_t series = 0; series < outcome->titles.count; series++) {
        least = fmin(least, eval_scores(outcome, series, index)->of[score]);
        greatest = fmax(greatest, eval_scores(outcome, series, index)->of[score]);
    }
    return value == greatest && least < greatest;
}

static void write_rows(page *out, const evaluation *outcome, size_t index)
{
    for (size_t series = 0; series < outcome->titles.count; series++) {
        const pvdb_scores *const means = eval_scores(outcome, series, index);
        const char *const title = outcome->titles.items[series];
        if (means->queries == 0)
            continue;
        html(out, "\n<tr>");
        if (index < outcome->scores->class_count)
            html(out, "<td class=\"left\">%s<td>%zu", series ? "" : outcome->scores->classes[index],
                 (size_t)means->queries);
        html(out, "<td class=\"left\"><i class=\"key %s\"></i>%s", series_class(series), title);
        for (size_t score = 0; score < PVDB_SCORE_COUNT; score++)
            html(out,
                 stands_out(outcome, index, score, means->of[score]) ? "<td class=\"best\">%.1f"
                                                                     : "<td>%.1f",
                 100 * means->of[score]);
    }
}

static void write_overall(page *out, const evaluation *outcome)
{
    html(out, "<div class=\"split even\"><section><h2>Precision and recall</h2>"
              "<div class=\"panel\">");
    write_plot(out, outcome, outcome->scores->class_count);
    html(out, "</div></section>\n<section><h2>Scores <span>percentages</span></h2>"
              "<div class=\"panel\">");
    write_head(out, NULL);
    write_rows(out, outcome, outcome->scores->class_count);
    html(out, "</table></div><p>%s</p><p class=\"note\">", eval_summary(outcome));
    for (size_t score = 0; score < PVDB_SCORE_COUNT; score++)
        html(out, "<b>%s</b> %s.<br>", score_names[score].title, score_names[score].meaning);
    html(out, "</p></div></section></div>\n");
}

static void write_classes(page *out, const evaluation *outcome)
{
    const size_t count = outcome->scores->class_count;
    const char *const noun = outcome->asks == ASK_OBJECTS ? "label" : "object";
    html(out, "<section><h2>By %s <span>%s, with the first tier</span></h2><div class=\"cards\">\n",
         noun, count > MAX_PLOTS ? "the first curves" : "each curve");
    for (size_t index = 0; index < count && index < MAX_PLOTS; index++) {
        const pvdb_scores *const means = eval_scores(outcome, 0, index);
        if (means->queries == 0)
            continue;
        html(out, "<article class=\"panel\"><div class=\"line\"><h3>%s</h3><b>%.1f</b></div>",
             outcome->scores->classes[index], 100 * means->of[PVDB_SCORE_FIRST_TIER]);
        write_plot(out, outcome, index);
        html(out, "</article>\n");
    }
    html(out, "</div></section>\n<div class=\"panel\">");
    write_head(out, noun);
    for (size_t index = 0; index < count; index++)
        write_rows(out, outcome, index);
    html(out, "</table></div></div>\n");
}

void eval_page(page *out, const invocation *call, const evaluation *outcome)
{
    page_begin(out, "eval", "Retrieval quality", call->database->path);
    write_overall(out, outcome);
    write_classes(out, outcome);
    page_end(out);
}
