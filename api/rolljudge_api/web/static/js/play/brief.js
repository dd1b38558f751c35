import { h } from "../dom.js";

/** What the task asks, under its id and `tags`. */
export function brief(episode, tags, content) {
  const about = h("div.row", h("span.mono.muted", episode.task_id), tags);
  return h("section.card.brief", { "aria-label": "Task" }, about, content);
}
