// debate: the topic and side, the argument, and the judge's scores as bars.

import { fill, h } from "../dom.js";
import { decimal, difficulty, sentence } from "../format.js";
import { meter } from "../widgets/charts.js";
import { card, tag } from "../widgets/parts.js";
import { brief } from "./brief.js";

const STANDARD = new Map([["relevance", 3], ["evidence", 3], ["logic", 2], ["persuasiveness", 2]]);
const STANDARD_TOTAL = 10;

/** An observation gives no maxima. Under a task's own rubric, a bar is the criterion's share of full marks. */
function bars({ total, ...scores }, fraction) {
  const full = total && fraction ? Math.round(total / fraction) : STANDARD_TOTAL;
  const isStandard = full === STANDARD_TOTAL && String(Object.keys(scores)) === String([...STANDARD.keys()]);
  return Object.entries(scores).map(([name, score]) =>
    isStandard
      ? meter(sentence(name), score, STANDARD.get(name), `${decimal(score)} of ${STANDARD.get(name)}`)
      : meter(sentence(name), score, full, decimal(score)),
  );
}

export function debateView(env, episode, footer) {
  const task = episode.observation;
  const side = task.side.toLowerCase();
  const argument = h("textarea.composer", {
    "aria-label": "Your argument",
    rows: 11,
    placeholder: `Make the case ${side}. Give real evidence, and answer the strongest objection.`,
  });
  const ruling = h("div.body.stack");
  const judge = h("span.muted");

  function show(observation, steps) {
    const last = steps.at(-1);
    if (!last) return fill(ruling, h("p.muted", "Submit an argument to see its scores and the judge's feedback."));
    argument.value ||= last.action.argument;
    fill(judge, observation.judge);
    fill(ruling, bars(observation.scores, last.score), h("blockquote.prose", observation.feedback));
  }

  const tags = [tag(difficulty(task.difficulty)), tag(`You argue ${side}`, "busy")];
  return {
    main: [brief(episode, tags, h("p.prose.motion", task.topic)), card("Argument", [argument, footer])],
    side: card("Ruling", ruling, judge),
    action: () => ({ argument: argument.value }),
    show,
  };
}
