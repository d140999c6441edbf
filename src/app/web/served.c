#include "app/web/served.h"

#include "app/follow/follow.h"
#include "base/clock.h"
#include "report/explain/followed.h"

typedef struct {
    const Options *options;
    Dashboard *dashboard;
    Panel *panel;
    Losses counted;
} TraceFeed;

static double growth(uint64_t *counted, uint64_t total) {
    uint64_t more = total - MIN(*counted, total);
    *counted = total;
    return (double)more;
}

static bool show_window(void *context, const FollowedWindow *window, Error *error) {
    (void)error;
    TraceFeed *feed = context;
    Panel *panel = feed->panel;
    char *text = served_object(followed_write_json, window);
    MetricSet metrics = metrics_of_explanation(&window->explanation);
    dashboard_lock(feed->dashboard);
    ring_push(&panel->windows, text);
    panel->updated_s = clock_wall_s();
    panel_set_state(panel, PANEL_RUNNING, NULL);
    panel_set_metrics(panel, MEASURED, metrics);
    panel_count(panel, METRIC_WINDOWS, "", 1);
    panel_count(panel, METRIC_LATE, "", growth(&feed->counted.late, window->losses.late));
    panel_count(panel, METRIC_DROPPED, "", growth(&feed->counted.dropped, window->losses.dropped));
    dashboard_unlock(feed->dashboard, panel);
    return true;
}

static void pass_on(void *context, weir_notice_kind kind, const char *message) {
    const TraceFeed *feed = context;
    give_notice(feed->options, kind, "%s", message);
}

bool served_follow(const char *source, const Options *options, Dashboard *dashboard, Panel *panel,
                   const StopCheck *stop, Error *error) {
    TraceFeed feed = {options, dashboard, .panel = panel};
    Follower follower;
    bool followed = follower_set_up(source, options, stop, &follower, error);
    dashboard_lock(dashboard);
    panel->kind = PANEL_TRACE;
    panel->period_s = seconds_of(follower.window_ns);
    dashboard_unlock(dashboard, panel);
    follower.tell = show_window;
    follower.notify = pass_on;
    follower.context = &feed;
    followed = followed && follow(&follower, error);
    dashboard_lock(dashboard);
    panel_set_state(panel, followed ? PANEL_ENDED : PANEL_FAILED, followed ? NULL : error->message);
    dashboard_unlock(dashboard, panel);
    return followed;
}
