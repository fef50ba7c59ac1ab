#define _POSIX_C_SOURCE 199309L /* for nanosleep */
#include "pictures.h"

#include <time.h>

enum { RUSH = 20 * 60000, SHOWN = 5 * 60000, MOST_POINTS = 1024 };
enum { LEFT = 60, WIDTH = 900, TOP = 44, FLOOR_HEIGHT = 24, PLOT_HEIGHT = 320 };

/* Where each car was whenever it chose. */
typedef struct {
    struct { int32_t time; int floor; } points[CARS][MOST_POINTS];
    int counts[CARS];
    const building *site;
} paths;

static void note_places(void *user, const building *site)
{
    paths *seen = user;
    int32_t now = site->view.now;
    seen->site = site;
    for (int which = 0; which < CARS && now >= RUSH && now <= RUSH + SHOWN; which++) {
        const car *c = &site->view.cars[which];
        bool is_there = c->phase != MOVING || c->due == now;
        if (!is_there || seen->counts[which] == MOST_POINTS) continue;
        seen->points[which][seen->counts[which]].time = now;
        seen->points[which][seen->counts[which]++].floor = c->floor;
    }
}

static double x_of(int32_t time)
{
    double along = (double)(time - RUSH) / SHOWN;
    return LEFT + WIDTH * (along < 0.0 ? 0.0 : along > 1.0 ? 1.0 : along);
}

static int y_of(int floor)
{
    return TOP + FLOOR_HEIGHT * (FLOORS - 1 - floor);
}

static void draw_axes(FILE *svg)
{
    for (int floor = 0; floor < FLOORS; floor++) {
        fprintf(svg, "<path d='M%d %dh%d' stroke='#eee'/><text x='%d' y='%d'>%d</text>\n", LEFT,
                y_of(floor), WIDTH, LEFT - 20, y_of(floor) + 5, floor);
    }
    for (int32_t time = RUSH; time <= RUSH + SHOWN; time += 60000) {
        fprintf(svg, "<text x='%.0f' y='%d' text-anchor='middle'>%d min</text>\n", x_of(time),
                y_of(0) + 24, (int)(time / 60000));
    }
}

static void draw_plot(FILE *svg, int top, const char *title, contender who, uint32_t seed)
{
    static const char *const colours[CARS] = { "#0072b2", "#009e73", "#cc79a7", "#333" };
    static paths seen;
    seen = (paths){ .site = NULL };
    waits result = run_hour(who, DOWN_PEAK, seed, note_places, &seen);
    fprintf(svg, "<g transform='translate(0 %d)'><text x='%d' y='22' font-size='16'>", top, LEFT);
    fprintf(svg, "%s: mean wait %.1f s in this simulated hour. Each orange bar is a wait.</text>\n",
            title, result.mean);
    draw_axes(svg);
    for (const passenger *p = seen.site->passengers; p < seen.site->passengers + seen.site->count; p++) {
        if (p->boarding < RUSH || p->arrival > RUSH + SHOWN) continue;
        fprintf(svg, "<path d='M%.1f %dH%.1f' stroke='#d55e00' stroke-width='9' opacity='.22'/>\n",
                x_of(p->arrival), y_of(p->origin), x_of(p->boarding));
    }
    for (int which = 0; which < CARS; which++) {
        fprintf(svg, "<polyline fill='none' stroke='%s' stroke-width='1.5' points='", colours[which]);
        for (int point = 0; point < seen.counts[which]; point++) {
            fprintf(svg, "%.1f,%d ", x_of(seen.points[which][point].time),
                    y_of(seen.points[which][point].floor));
        }
        fputs("'/>\n", svg);
    }
    fputs("</g>\n", svg);
}

void draw_paths(FILE *svg, uint32_t seed)
{
    fprintf(svg, "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' font-family='sans-serif' "
                 "font-size='13'><rect width='100%%' height='100%%' fill='white'/>\n",
            LEFT + WIDTH + 40, 2 * PLOT_HEIGHT);
    draw_plot(svg, 0, "Highest floor first", HUFF, seed);
    draw_plot(svg, PLOT_HEIGHT, "Look-ahead", SURMISE, seed);
    fputs("</svg>\n", svg);
}

/* Shows a frame for each simulated second, at twelve times life speed. */
static void show_frame(void *user, const building *site)
{
    int32_t *next_frame = user, now = site->view.now;
    if (now < *next_frame || now > RUSH + 2 * SHOWN) return;
    *next_frame = now + 1000;
    printf("\033[H%02d:%02d  simulated; a car shows its riders, and each o is someone waiting\033[K\n",
           (int)(now / 60000), (int)(now / 1000 % 60));
    for (int floor = FLOORS - 1; floor >= 0; floor--) {
        printf("%d ", floor);
        for (const car *c = site->view.cars; c < site->view.cars + CARS; c++) {
            char mark = c->phase != MOVING ? ' ' : c->direction == UP ? '^' : 'v';
            if (c->floor == floor) printf(" [%2d%c]", c->load, mark);
            else printf("   |  ");
        }
        putchar(' ');
        for (int people = building_waiting(site, floor); people > 0; people--) putchar('o');
        puts("\033[K");
    }
    fflush(stdout);
    nanosleep(&(struct timespec){ .tv_nsec = 1000000000 / 12 }, NULL);
}

void animate(traffic kind, uint32_t seed)
{
    int32_t next_frame = RUSH - 60000;
    fputs("\033[2J", stdout);
    run_hour(SURMISE, kind, seed, show_frame, &next_frame);
}
