// A step's way from queued to running to its result.

import { h } from "../dom.js";
import { clock, duration, sentence } from "../format.js";
import { STATUSES_AT_END } from "./parts.js";

const between = (from, to) => from && to && duration((Date.parse(to) - Date.parse(from)) / 1000);

/** With no step, the way that one will take. */
export function timeline(step) {
  const { status, accepted_at: accepted, started_at: started, finished_at: finished } = step ?? {};
  const stages = [
    ["queued", accepted, between(accepted, started ?? finished)],
    ["running", started, between(started, finished)],
    [STATUSES_AT_END.includes(status) ? status : "scored", finished, finished && clock(finished)],
  ];
  const items = stages.map(([name, reached, note]) =>
    h(
      "li",
      { "data-stage": name, "data-reached": Boolean(reached), "aria-current": name === status && "step" },
      h("span", sentence(name)),
      h("span.muted", note),
    ),
  );
  return h("ol.timeline", { "aria-label": "Progress" }, items);
}
